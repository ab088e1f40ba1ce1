// What the list means for pruning.

import type { Message } from "../../conversation/message.ts"
import { refNumber } from "../../ledger/ledger.ts"
import { placeID, sourceID } from "../../ledger/places.ts"
import { memoize } from "../../text/memo.ts"
import { addUnder } from "../../text/values.ts"
import { standingBriefs } from "../briefs/standing.ts"
import { firmNeed, type Need, need } from "../retention/classes.ts"
import type { Snapshot } from "../snapshot.ts"
import { withAmendments } from "./amendments.ts"
import { type CarriedItem, KINDS, STAYS_IN_PLACE } from "./item.ts"
import { carriedList, handedOnIn } from "./list.ts"

function needOf(snapshot: Snapshot, { kind, why: reason, pieces }: CarriedItem): Need {
  if (kind === "pin") return firmNeed("pinned", reason)
  // The model may compress what only looks like a brief: it knows better than our guess.
  if (kind === "guess") return need("working", reason, Number.POSITIVE_INFINITY)
  const { ledger } = snapshot
  const position = refNumber(ledger, pieces.at(-1)?.message as Message) ?? 0
  // Briefs and deeds give way before the user's words, and of each the oldest first.
  return firmNeed("carried", reason, position + (KINDS.indexOf(kind) < KINDS.indexOf("deed") ? ledger.nextRef : 0))
}

/** By `sourceID`, how hard each passage on the list is needed, with what amended it. */
export const carriedNeeds = memoize((snapshot: Snapshot): Map<string, Need> => {
  const entries = carriedList(snapshot).kept.flatMap((item) => {
    const need = needOf(snapshot, item)
    return withAmendments(snapshot, item.pieces, () => false, new Map()).map(
      (piece) => [sourceID(piece), need] as const,
    )
  })
  return new Map(entries.reverse())
})

/** By `placeID`. A handoff is not held, since each of its items can come back alone. */
export function heldInPlace(snapshot: Snapshot): Map<string, Need[]> {
  const { kept, left } = carriedList(snapshot)
  const held = new Map<string, Need[]>()
  function hold({ pieces }: CarriedItem, need: Need): void {
    for (const piece of pieces) if (!piece.passage.handedOn) addUnder(held, placeID(piece), need)
  }
  for (const item of kept) if (STAYS_IN_PLACE.has(item.kind)) hold(item, needOf(snapshot, item))
  // The newest brief is what the work is about now, even if the list has no room for it.
  const newest = standingBriefs(snapshot).current.find(({ kind }) => kind === "brief")
  if (newest && left.includes(newest)) hold(newest, firmNeed("working", newest.why, Number.POSITIVE_INFINITY))
  return held
}

/** Once an item of a handoff is off the list, the handoff makes way for copies of the others. */
export const hasRetiredItem = (snapshot: Snapshot, handoff: Message): boolean =>
  handedOnIn([handoff]).some((source) => !carriedNeeds(snapshot).has(sourceID(source)))
