// Which lines of which files a call shows.
import { memoize } from "../text/memo.ts"
import { callPaths, isShell } from "./calls.ts"
import type { Call } from "./message.ts"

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

const NUMBERED = /^(?:<content>)?(\d+):(?: |$)/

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

/** Both hosts put at most this many lines of their own before a file's first. */
const HEADER_ROWS = 4

/**
 * What a read returned. Both hosts number a file's lines, so whatever follows the last numbered line is the host's own
 * and not the file's. Undefined for a folder, an image or any other tool.
 */
export const readExcerpt = memoize(({ tool, failed, output }: Call): (Excerpt & { toEnd: boolean }) | undefined => {
  if (tool !== "read" || failed) return undefined
  const rows = output.split("\n")
  const start = rows.slice(0, HEADER_ROWS + 1).findIndex((row) => NUMBERED.test(row))
  const excerpt = parseExcerpt(rows, start)
  if (!excerpt) return undefined
  const footer = rows.slice(start + excerpt.lines.length).find(Boolean)
  return { ...excerpt, toEnd: footer === undefined || footer.startsWith("(End of file") }
})

/** Undefined if the result does not say, since the host may show fewer lines than were asked for. */
export function linesRead(call: Call): LineRange | undefined {
  const excerpt = readExcerpt(call)
  return excerpt && { from: excerpt.from, to: excerpt.toEnd ? WHOLE_FILE.to : lastLine(excerpt) }
}

const PRINTS_A_FILE = /(?:^|&&|;|\n) {0,8}(?:cat|sed|head|tail|nl|bat) [^|;&<>\n]*/g
const LONGEST_COMMAND = 2000

/** The files whose content is in the call's result, whether read or printed by a shell command. */
export const filesShown = memoize((call: Call): readonly string[] => {
  if (call.failed) return []
  if (call.tool === "read") return callPaths(call)
  const { command } = call.input
  if (!isShell(call.tool) || typeof command !== "string") return []
  const printers = command.slice(0, LONGEST_COMMAND).replaceAll("\\", "/").match(PRINTS_A_FILE) ?? []
  return printers.flatMap((printer) => printer.split(/[\s"']+/)).filter((word) => /\.[a-z]\w{0,5}$/i.test(word))
})
