// Brings the lines of older formats up to date as they are read, so that nothing else has to know those formats.

import { defuse } from "../conversation/markers.ts"
import type { Entry } from "./entries.ts"
import { emptyBill, type Ledger } from "./ledger.ts"

/** `at` is when the line was written. */
export const upToDate = (entry: Entry, format: number, at: number): Entry =>
  format < 4 ? fromFormat3(format === 1 ? fromFormat1(entry, at) : entry) : entry

/** Digests and extracts were plain text, and pinned files were brought back by pins on their messages. */
function fromFormat3(entry: Entry): Entry {
  if (entry.type === "pin" && entry.forFile) return { type: "copies" }
  if (entry.type === "prepared") return { ...entry, summary: { ...entry.summary, text: defuse(entry.summary.text) } }
  if (entry.type !== "batch") return entry
  return { ...entry, blocks: entry.blocks.map((block) => ({ ...block, summary: defuse(block.summary) })) }
}

function fromFormat1(entry: Entry, at: number): Entry {
  if (entry.type === "request") return { ...entry, request: { ...entry.request, bill: emptyBill() } }
  if (entry.type !== "batch") return entry
  return {
    ...entry,
    blocks: entry.blocks.map((block) => ({ ...block, time: at })),
    stubs: entry.stubs.map((stub) => ({ ...stub, time: at })),
    undosUnknown: true,
  }
}

/** Format 1 noted no undos, so they are found once from the history: an undo takes a block's end with it. */
export const missedUndos = ({ unchecked, decisions }: Ledger, exists: (key: string) => boolean): Entry => ({
  type: "undo",
  blocks: unchecked.filter((id) => !decisions.blocks.get(id)?.end.some(exists)),
})
