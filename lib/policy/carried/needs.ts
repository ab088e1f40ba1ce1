// What the list means for pruning.

import type { Message } from "../../conversation/message.ts"
import { refNumber } from "../../ledger/ledger.ts"
import { placeID, sourceID } from "../../ledger/places.ts"
import { memoize } from "../../text/memo.ts"
import { addUnder } from "../../text/values.ts"
import { standingBriefs } from "../briefs/standing.ts"
import type { Assessment } from "../retention/levels.ts"
import type { Snapshot } from "../snapshot.ts"
import { withAmendments } from "./amendments.ts"
import type { CarriedItem } from "./item.ts"
import { KINDS, STAYS_IN_PLACE } from "./item.ts"
import { carriedList, handedOnIn } from "./list.ts"

function needOf(snapshot: Snapshot, { kind, why: reason, pieces }: CarriedItem): Assessment {
  if (kind === "pin") return { level: "pinned", reason, rank: 0 }
  // The model may compress what only looks like a brief: it knows better than our guess.
  if (kind === "guess") return { level: "research", reason, rank: Number.POSITIVE_INFINITY }
  const age = refNumber(snapshot.ledger, pieces.at(-1)?.message as Message) ?? 0
  return {
    level: "brief",
    reason,
    rank: age + (KINDS.indexOf("deed") - KINDS.indexOf(kind) > 0 ? snapshot.ledger.nextRef : 0),
  }
}

/** By `sourceID`, how hard each passage on the list is needed, with what amended it. */
export const carriedNeeds = memoize((snapshot: Snapshot): Map<string, Assessment> => {
  const entries = carriedList(snapshot).kept.flatMap((item) => {
    const need = needOf(snapshot, item)
    return withAmendments(snapshot, item.pieces, () => false, new Map()).map(
      (piece) => [sourceID(piece), need] as const,
    )
  })
  return new Map(entries.reverse())
})

/** By `placeID`. A handoff is not held, since each of its items can come back alone. */
export function heldInPlace(snapshot: Snapshot): Map<string, Assessment[]> {
  const { kept, left } = carriedList(snapshot)
  const held = new Map<string, Assessment[]>()
  function hold({ pieces }: CarriedItem, need: Assessment): void {
    for (const piece of pieces) if (!piece.passage.handedOn) addUnder(held, placeID(piece), need)
  }
  for (const item of kept) if (STAYS_IN_PLACE.has(item.kind)) hold(item, needOf(snapshot, item))
  // The newest brief is what the work is about now, even if the list has no room for it.
  const newest = standingBriefs(snapshot).current.find(({ kind }) => kind === "brief")
  if (newest && left.includes(newest))
    hold(newest, { level: "inHand", reason: newest.why, rank: Number.POSITIVE_INFINITY })
  return held
}

/** Once an item of a handoff is off the list, the handoff makes way for copies of the others. */
export const hasRetiredItem = (snapshot: Snapshot, handoff: Message): boolean =>
  handedOnIn([handoff]).some((source) => !carriedNeeds(snapshot).has(sourceID(source)))
