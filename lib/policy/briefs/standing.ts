// Which briefs still govern the work.

import type { Source } from "../../conversation/passages.ts"
import { sum } from "../../conversation/tokens.ts"
import { blocksOver, COPIED, type Ledger, stubAt } from "../../ledger/ledger.ts"
import { placeID, slotOf } from "../../ledger/places.ts"
import type { Piece } from "../../pipeline/view.ts"
import { memoize } from "../../text/memo.ts"
import { isChange, withAmendments } from "../carried/amendments.ts"
import type { CarriedItem } from "../carried/item.ts"
import { timelineOf } from "../retention/timeline.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { BRIEF_SHIFTS } from "../tuning.ts"
import { type Brief, findBriefs } from "./finder.ts"

/** Both as items of the list: rules first, and otherwise the most recently called for. */
export const standingBriefs = memoize((snapshot: Snapshot): { current: CarriedItem[]; over: CarriedItem[] } => {
  const history = historyOf(snapshot)
  const timeline = timelineOf(history)
  function isOver({ kind, lasts = Number.POSITIVE_INFINITY, since, pieces }: Brief): boolean {
    if (timeline.now.shift - timeline.at(since).shift >= lasts) return true
    // A plan may be committed phase by phase, so one with boxes to tick is over only once they are all ticked.
    const hasShipped = kind !== "rules" && (timeline.shiftSinceCommitted(since) ?? 0) >= BRIEF_SHIFTS
    return hasShipped && openBoxes(withAmendments(snapshot, pieces, () => false, new Map())) <= 0
  }
  const found = findBriefs(history)
    .filter((brief) => !brief.pieces.every((piece) => isPutAway(snapshot.ledger, brief, piece)))
    .sort((a, b) => Number(b.kind === "rules") - Number(a.kind === "rules"))
  return { current: found.filter((brief) => !isOver(brief)), over: found.filter(isOver) }
})

const openBoxes = (pieces: readonly Piece[]): number =>
  sum(pieces, (piece) => {
    const count = (box: RegExp): number => piece.passage.text.match(box)?.length ?? 0
    return isChange(piece) ? count(/^\+.*[-*] \[ \]/gm) - count(/^-.*[-*] \[ \]/gm) : count(/[-*] \[ \]/g)
  })

/** By the user or by the model's own summary, and not called for since. A guess that has left the view stays out. */
function isPutAway(ledger: Ledger, { kind, since }: Brief, piece: Source): boolean {
  // A prompt can be compressed for the sake of its paste, which says nothing of what else it holds.
  if (piece.message.role === "user" && kind !== "guess") return false
  const blocks = blocksOver(ledger, piece.message).flatMap((id) => ledger.decisions.blocks.get(id) ?? [])
  const standing = blocks.filter(({ restored, undone }) => !restored && !undone)
  const stub = stubAt(ledger, piece.message.key, slotOf(piece))
  if (kind === "guess") return standing.length > 0 || (stub !== undefined && stub.reason !== COPIED)
  const choices = [
    ...standing.filter(({ origin }) => origin === "model" || origin === "import"),
    ...(stub?.reason === "swept" ? [stub] : []),
  ]
  return choices.some(({ time = 0 }) => time >= since.time)
}

/** By place, the title of each text that is or was surely a brief. */
export const briefTitles = memoize((snapshot: Snapshot): Map<string, string> => {
  const sure = findBriefs(historyOf(snapshot)).filter(({ kind, path }) => kind !== "guess" && !path)
  return new Map(sure.flatMap(({ pieces, title }) => pieces.map((piece) => [placeID(piece), title] as const)))
})
