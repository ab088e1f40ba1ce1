// Brings a journal of format 1 up to date as it is read, so that nothing else has to know that format.

import { blockRef } from "../conversation/refs.ts"
import type { Entry } from "./entries.ts"
import { emptyBill, type Ledger } from "./ledger.ts"

/** `at` is when the line was written. */
export function fromFormat1(entry: Entry, at: number): Entry {
  if (entry.type === "request") return { ...entry, request: { ...entry.request, bill: emptyBill() } }
  if (entry.type !== "batch") return entry
  // Its compress calls stored no name, but each one's result starts with the first block that it made.
  const call = entry.cause === "compress" ? blockRef(entry.blocks[0]?.id ?? 0) : undefined
  return {
    ...entry,
    blocks: entry.blocks.map((block) => ({ ...block, call, time: at })),
    stubs: entry.stubs.map((stub) => ({ ...stub, time: at })),
    undosUnknown: true,
  }
}

/** Format 1 noted no undos, so they are found once from the history: an undo takes a block's end with it. */
export const missedUndos = ({ unchecked, decisions }: Ledger, exists: (key: string) => boolean): Entry => ({
  type: "undo",
  blocks: unchecked.filter((id) => !decisions.blocks.get(id)?.end.some(exists)),
})
