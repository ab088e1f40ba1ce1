// /dcp decompress and /dcp recompress.

import { blockRef, parseRef, splitRefs } from "../conversation/refs.ts"
import { blocksOver, coveredBy } from "../ledger/ledger.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { BlockRow } from "../protocol.ts"
import { listSome, plural } from "../text/format.ts"
import { blockNamed, table } from "./blocks.ts"
import { type CommandContext, commitIfFits, type Handler, requireOn, withEntries } from "./command.ts"
import { blockRows, stubRows } from "./rows.ts"

const setRestored =
  (restored: boolean): Handler =>
  async (context, list) => {
    requireOn(context)
    const from = restored ? "active" : "restored"
    const rows = blockRows(context)
    const before = context.snapshot()
    const none = restored ? "No block is in use." : "No block is restored."
    if (!list) return table(rows.filter(({ state }) => state === from)).join("\n") || none

    const isAll = list.toLowerCase() === "all"
    const named = isAll ? rows.map(({ id }) => id) : idsIn(context, list)
    const changed = restored ? restorable(before, named) : named.filter((id) => before.coverage.states.get(id) === from)
    const refusals = rows
      .filter(({ id }) => !isAll && named.includes(id) && !changed.includes(id))
      .map((row) => `${row.ref} ${whyNot(before, row)}.`)
    if (!changed.length) throw new Error(refusals.slice(0, MOST_NAMED).join(" ") || none)

    const names = listSome(changed.map(blockRef), MOST_NAMED)
    const size = await commitIfFits(
      context,
      changed.map((block) => ({ type: "restore", block, restored })),
      names,
    )
    const isPartlyCompacted = (id: number): boolean =>
      coveredBy(before.ledger, id, context.history).length > before.coverage.members(id).length
    const stubs = restored && isAll ? stubRows(context).filter(({ state }) => state === "active").length : 0
    return [
      `${restored ? "Restored" : "Re-applied"} ${names}. ${size}`,
      ...refusals.slice(0, MOST_NAMED),
      restored &&
        changed.some(isPartlyCompacted) &&
        "opencode's own compaction took some of those messages, and they stay out.",
      stubs > 0 && `That leaves ${plural(stubs, "shortened result")}; /dcp off sends everything.`,
    ]
      .filter(Boolean)
      .join(" ")
  }

const MOST_NAMED = 6

/** The blocks in "3", "b1 b2" or "1-5". A range may run past the last block. */
function idsIn(context: CommandContext, list: string): number[] {
  const known = [...context.session.ledger.decisions.blocks.keys()]
  const ids = splitRefs(list).flatMap(([first, last]) => {
    const [start, end] = [parseRef(first, "block"), parseRef(last, "block")]
    if (start?.kind !== "block" || end?.kind !== "block")
      return [first, ...(last ? [last] : [])].map((name) => blockNamed(context, name).id)
    const inRange = known.filter(
      (id) => id >= Math.min(start.block, end.block) && id <= Math.max(start.block, end.block),
    )
    return inRange.length ? inRange : blockNamed(context, first).id
  })
  return [...new Set(ids)].sort((a, b) => a - b)
}

/** Restoring a block puts those inside it back in use, and they may have been named too. */
function restorable(snapshot: Snapshot, named: readonly number[]): number[] {
  const active = named.filter((id) => snapshot.coverage.states.get(id) === "active")
  if (!active.length) return []
  const after = withEntries(
    snapshot,
    active.map((block) => ({ type: "restore", block, restored: true })),
    0,
  )
  return [...active, ...restorable(after, named)].sort((a, b) => a - b)
}

export function whyNot({ coverage, ledger }: Snapshot, { id, state }: BlockRow): string {
  if (state === "compacted")
    return "cannot be changed: opencode's own compaction took its messages. /dcp show still reads them"
  if (state === "undone") return "is gone, since its messages were undone"
  if (state !== "replaced") return state === "active" ? "is in use already" : "is restored already"
  const [member] = coverage.members(id)
  const outer = member && blocksOver(ledger, member).findLast((other) => coverage.states.get(other) === "active")
  return `is inside ${blockRef(outer ?? id)}; restore that first`
}

export const [decompress, recompress] = [setRestored(true), setRestored(false)]
