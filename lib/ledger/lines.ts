import { isRecord } from "../text/values.ts"
import { type Entry, entrySchema, FORMAT } from "./entries.ts"
import { upToDate } from "./older-formats.ts"

export type JournalLine = { kind: "entry"; entry: Entry; at: number } | { kind: "damaged" } | { kind: "newer" }

export const encode = (entry: Entry, at: number): string => `${JSON.stringify({ v: FORMAT, at, ...entry })}\n`

export const decode = (text: string): JournalLine[] =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map(decodeLine)

/**
 * The lines that a fork takes from its parent: those written by the time it was made. A clock can step back, so all
 * that was decided before the parent went on to a message that the fork lacks is taken too. A newer release's lines
 * all stay, since we cannot tell what they say.
 */
export function linesForFork(text: string, forkedAt: number, hasMessage: (key: string) => boolean): string {
  const lines = text.split("\n").flatMap((raw) => decode(raw).map((line) => ({ raw, line })))
  const entries = lines.map(({ line }) => (line.kind === "entry" ? line.entry : undefined))
  const lastShared = entries.findLastIndex((entry) => entry?.type === "refs" && entry.keys.slice(-1).some(hasMessage))
  const parted = entries.findIndex((entry, index) => index > lastShared && entry?.type === "refs")
  const isShared = (index: number): boolean =>
    index <= lastShared || ((parted < 0 || index < parted) && entries[index]?.type === "batch")
  return lines
    .filter(
      ({ line }, index) => line.kind === "newer" || (line.kind === "entry" && (line.at <= forkedAt || isShared(index))),
    )
    .map(({ raw }) => `${raw}\n`)
    .join("")
}

function decodeLine(line: string): JournalLine {
  let value: unknown
  try {
    // A power cut can leave zeros where the next entry should have gone.
    value = JSON.parse(line.replaceAll("\0", ""))
  } catch {
    return { kind: "damaged" }
  }
  if (!isRecord(value)) return { kind: "damaged" }
  if (typeof value.v === "number" && value.v > FORMAT) return { kind: "newer" }
  const { data: entry } = entrySchema.safeParse(value)
  const { v: format, at } = value
  if (!entry || typeof at !== "number") return { kind: "damaged" }
  return { kind: "entry", entry: upToDate(entry, Number(format), at), at }
}
