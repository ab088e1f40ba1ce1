// Which briefs stay. A budget bounds them, and not their age.

import type { Place } from "../../conversation/passages.ts"
import type { EstimatedTokens } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { blocksOver, COPIED, type Ledger, stubAt } from "../../ledger/ledger.ts"
import { placeID, slotOf } from "../../ledger/places.ts"
import { memoize } from "../../text/memo.ts"
import { timelineOf } from "../retention/timeline.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { BRIEF_BUDGET, TASK_SHIFTS } from "../tuning.ts"
import { type Brief, findBriefs } from "./finder.ts"
import type { Standing } from "./signs.ts"

/** The newest that fit, with rules first and guesses last. */
export const standingBriefs = memoize((snapshot: Snapshot): Brief[] => {
  const { limits, calibration, ledger } = snapshot
  const limit = toEstimatedTokens(calibration, limits.max)
  const budget = Math.min(limit * BRIEF_BUDGET.shareOfLimit, toEstimatedTokens(calibration, BRIEF_BUDGET.mostTokens))
  const history = historyOf(snapshot)
  const timeline = timelineOf(history)
  const isOver = ({ isForThisTask, since }: Brief): boolean =>
    isForThisTask === true && timeline.now.shift - timeline.at(since).shift >= TASK_SHIFTS
  const found = findBriefs(history)
    .filter((brief) => !isOver(brief))
    .filter((brief) => !brief.parts.every((part) => isPutAway(ledger, brief, part)))

  const standing = new Set<Brief>()
  let used = 0
  function admit(brief: Brief, room: EstimatedTokens): void {
    if (standing.has(brief) || used + brief.tokens > room) return
    standing.add(brief)
    used += brief.tokens
  }
  const of = (...standings: Standing[]): Brief[] => found.filter((brief) => standings.includes(brief.standing))
  for (const brief of of("rules")) admit(brief, budget * BRIEF_BUDGET.shareForRules)
  // The newest is what the work is about now, so it stays even if it is larger than the budget.
  for (const brief of of("sure").slice(0, 1)) admit(brief, limit * BRIEF_BUDGET.shareOfLimitForNewest)
  for (const brief of of("rules", "sure")) admit(brief, budget)
  const forGuesses = Math.min(budget, used + budget * BRIEF_BUDGET.shareForGuesses)
  for (const brief of of("likely")) admit(brief, forGuesses)
  return [...standing]
})

/** By the user or by the model's own summary, and not called for since. A guess that has left the view stays out. */
function isPutAway(ledger: Ledger, { standing, since }: Brief, part: Place): boolean {
  if (ledger.dismissed.has(placeID(part))) return true
  const blocks = blocksOver(ledger, part.message).flatMap((id) => ledger.decisions.blocks.get(id) ?? [])
  const standingBlocks = blocks.filter(({ restored, undone }) => !restored && !undone)
  const stub = stubAt(ledger, part.message.key, slotOf(part))
  if (standing === "likely") return standingBlocks.length > 0 || (stub !== undefined && stub.reason !== COPIED)
  const choices = [
    ...standingBlocks.filter(({ origin }) => origin === "model" || origin === "import"),
    ...(stub?.reason === "swept" ? [stub] : []),
  ]
  return choices.some(({ time = 0 }) => time >= since.time)
}

/** By place, the title of each text that is or was surely a brief. */
export const briefTitles = memoize((snapshot: Snapshot): Map<string, string> => {
  const sure = findBriefs(historyOf(snapshot)).filter(({ standing, path }) => standing !== "likely" && !path)
  return new Map(sure.flatMap(({ parts, title }) => parts.map((part) => [placeID(part), title] as const)))
})
