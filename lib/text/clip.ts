const isLowSurrogate = (text: string, index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00

/** `slice` that never splits a surrogate pair: providers refuse a lone half as invalid JSON. */
export function slice(text: string, start: number, end = text.length): string {
  const whole = (index: number): number => (isLowSurrogate(text, index) ? index - 1 : index)
  return text.slice(whole(Math.max(0, start)), whole(Math.max(0, end)))
}

export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${slice(text, 0, length - 1)}…`

/** Keeps both ends, where a long text usually states its subject and its result. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text
  const half = Math.floor(length / 2)
  return `${slice(text, 0, half)} […] ${slice(text, text.length - half)}`
}

/** Without the control and direction characters that could drive a terminal. Keeps newlines and tabs. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "")

export const oneLine = (text: string, length: number): string =>
  clip(printable(slice(text, 0, length * 4).replace(/\s+/g, " ")).trim(), length)
