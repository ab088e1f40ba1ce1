import { isRecord } from "../conversation/message.ts"
import { type Entry, entrySchema, FORMAT } from "./entries.ts"

export type JournalLine = { kind: "entry"; entry: Entry; at: number } | { kind: "damaged" } | { kind: "newer" }

export const encode = (entry: Entry, at: number): string => `${JSON.stringify({ v: FORMAT, at, ...entry })}\n`

export const decode = (text: string): JournalLine[] =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map(decodeLine)

/** The lines written by `time`, as they are. A newer release's all stay, since we cannot tell what they say. */
export const linesUpTo = (text: string, time: number): string =>
  text
    .split("\n")
    .filter((raw) => decode(raw).some((line) => line.kind === "newer" || (line.kind === "entry" && line.at <= time)))
    .map((raw) => `${raw}\n`)
    .join("")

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
  return entry && typeof value.at === "number" ? { kind: "entry", entry, at: value.at } : { kind: "damaged" }
}
