// Numbered lines of a file, as the hosts' read tools show them.

export interface LineRange {
  from: number
  /** Infinite if the range runs to the end of the file. */
  to: number
}

export const WHOLE_FILE: LineRange = { from: 1, to: Number.POSITIVE_INFINITY }

export const spans = (outer: LineRange, inner: LineRange): boolean => outer.from <= inner.from && outer.to >= inner.to

/** Consecutive lines of a file. */
export interface Excerpt {
  from: number
  lines: readonly string[]
}

export const lastLine = ({ from, lines }: Excerpt): number => from + lines.length - 1

export const numberLines = ({ from, lines }: Excerpt): string[] =>
  lines.map((line, index) => `${from + index}: ${line}`)

/** Both hosts put at most this many lines of their own before a file's first. */
export const HEADER_ROWS = 4
export const NUMBERED = /^(?:<content>)?(\d+):(?: |$)/

/** The run of numbered lines that starts at `rows[start]`. */
export function parseExcerpt(rows: readonly string[], start: number): Excerpt | undefined {
  const from = Number(NUMBERED.exec(rows[start] ?? "")?.[1])
  const lines: string[] = []
  for (let index = start; index < rows.length; index++) {
    const row = rows[index] ?? ""
    const match = NUMBERED.exec(row)
    if (!match || Number(match[1]) !== from + lines.length) break
    lines.push(row.slice(match[0].length))
  }
  return lines.length ? { from, lines } : undefined
}
