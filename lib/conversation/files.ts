// Which lines of which files a call shows.
import { callPaths, isShell } from "./calls.ts"
import type { Call } from "./message.ts"

export interface LineRange {
  from: number
  to: number
}

export const WHOLE_FILE: LineRange = { from: 1, to: Number.POSITIVE_INFINITY }

export const spans = (outer: LineRange, inner: LineRange): boolean => outer.from <= inner.from && outer.to >= inner.to

/** The host may show fewer lines than were asked for, and says so at the end of the result. */
export function linesRead({ input, output }: Call): LineRange {
  const from = Math.max(1, Number(input.offset) || 1)
  const footer = output.slice(-300)
  const stopsBefore = /\boffset(?:=|: ?| )(\d+)/.exec(footer)?.[1]
  if (stopsBefore) return { from, to: Number(stopsBefore) - 1 }
  const count = footer.includes("End of file") ? 0 : Number(input.limit)
  return { from, to: count ? from + count - 1 : WHOLE_FILE.to }
}

const PRINTS_A_FILE = /(?:^|&&|;|\n) {0,8}(?:cat|sed|head|tail|nl) [^|;&<>\n]*/g
const LONGEST_COMMAND = 2000

/** The files whose content is in the call's result, whether read or printed by a shell command. */
export function filesShown(call: Call): string[] {
  if (call.failed) return []
  if (call.tool === "read") return callPaths(call)
  const { command } = call.input
  if (!isShell(call.tool) || typeof command !== "string") return []
  const printers = command.slice(0, LONGEST_COMMAND).match(PRINTS_A_FILE) ?? []
  return printers.flatMap((printer) => printer.split(/[\s"']+/)).filter((word) => /\.[a-z]\w{0,5}$/i.test(word))
}

/** One name for a file that is given now by a relative path and now by an absolute one: its folder and its own name. */
export const shortName = (path: string): string => path.split("/").slice(-2).join("/")
