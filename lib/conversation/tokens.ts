// Estimates only: policy/gauge.ts turns them into the provider's tokens.

const BYTES_PER_TOKEN = 4
export const MESSAGE_OVERHEAD = 8
export const CALL_OVERHEAD = 28
/** Providers bill an image by its pixels; this is about a full-size screenshot. */
export const MEDIA_TOKENS = 1500

/** By bytes, since a character outside ASCII costs more tokens as it costs more bytes. */
export const tokensOf = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

/** How many characters of `text` make about this many tokens. */
export const lengthFor = (text: string, tokens: number): number =>
  Math.floor((text.length * tokens) / Math.max(1, tokensOf(text)))

/** The size as JSON, without building the JSON. */
export function tokensOfValue(value: unknown): number {
  if (typeof value === "string") return tokensOf(value)
  if (typeof value !== "object" || value === null) return 1
  let tokens = 0
  for (const key in value) tokens += 1 + (key.length >> 2) + tokensOfValue(value[key as keyof typeof value])
  return tokens
}

export function sum<Item>(items: Iterable<Item>, measure: (item: Item) => number): number {
  let total = 0
  for (const item of items) total += measure(item)
  return total
}
