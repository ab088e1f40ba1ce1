// Brings a journal of format 1 up to date as it is read, so that nothing else has to know that format.

import type { Entry } from "./entries.ts"
import { emptyBill, type Ledger } from "./ledger.ts"

/** `at` is when the line was written. */
export function fromFormat1(entry: Entry, at: number): Entry {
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
