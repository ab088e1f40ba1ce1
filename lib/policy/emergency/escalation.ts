// The steps of an emergency batch, gentlest first. All that the model has done with goes before any that it needs.

import type { Call } from "../../conversation/call.ts"
import { currentTurn } from "../../conversation/message.ts"
import type { EstimatedTokens } from "../../conversation/tokens.ts"
import { outputRate } from "../../cost/baseline.ts"
import { inputRate } from "../../cost/cache.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import { cacheFor } from "../../cost/forecast.ts"
import { isShown, type Shown } from "../../pipeline/view.ts"
import { planBatch } from "../batch.ts"
import { combine, emptyPlan, type Plan } from "../plan.ts"
import { assess } from "../retention/assess.ts"
import { byNeed, REACH, type Reach } from "../retention/classes.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { minimalTail, routineTail, shrinkingTails } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planStubs } from "../stubs.ts"
import {
  LEAST_EMERGENCY_GAIN,
  ORIGINALS_PER_SUMMARY,
  SHRINK_UNDER_PRESSURE,
  SUMMARY_PAYBACK_REQUESTS,
} from "../tuning.ts"
import { type Cut, deepestCut } from "./cut.ts"

export interface SummaryRequest extends Omit<Cut, "stubs"> {
  budget: EstimatedTokens
}

export interface Option {
  plan: Plan
  summary?: SummaryRequest
}

export interface Aim {
  /** What would land the request well under the limit. */
  toFree: EstimatedTokens
  /** What is enough, if more would take something that the model needs. */
  atLeast: EstimatedTokens
  summaryBudget: EstimatedTokens
}

export const tokensFreed = ({ plan, summary }: Option): EstimatedTokens =>
  plan.freed + (summary ? summary.tokens - summary.budget : 0)

/** `deepest` is all that this batch may take. */
export function escalate(snapshot: Snapshot, deepest: Reach, aim: Aim): Option {
  // Protected content is within reach only when it is what fills the window, and then it goes first.
  const within: Within = (reach) => (need) => deepest(need) && (reach(need) || need.class === "protected")
  const gentle = firstToFree(aim.toFree, finishedWork(snapshot, within))
  if (tokensFreed(gentle) >= aim.toFree) return gentle
  const [summarised] = summaryOption(
    deepestCut(snapshot, within(REACH.gentle), routineTail(snapshot)),
    aim.summaryBudget,
  )
  if (summarised && paysForItsCall(snapshot, summarised, gentle)) return summarised
  return tokensFreed(gentle) >= aim.atLeast ? gentle : firstToFree(aim.atLeast, workInHand(snapshot, within, aim))
}

/** Narrows a reach to what this batch may take. */
type Within = (reach: Reach) => Reach

/** Or else the one that frees most. */
function firstToFree(tokens: EstimatedTokens, options: Iterable<Option>): Option {
  let best: Option = { plan: emptyPlan() }
  for (const option of options) {
    if (tokensFreed(option) >= tokens) return option
    if (tokensFreed(option) > tokensFreed(best)) best = option
  }
  return best
}

const [SHRINK_EARLY, SHRINK_EARLIEST] = SHRINK_UNDER_PRESSURE

/** What needs no model, and takes nothing that the model is working from: finished work, recent work, old pastes. */
function* finishedWork(snapshot: Snapshot, within: Within): Generator<Option> {
  const tail = routineTail(snapshot)
  const spareEdits: Reach = (need) => REACH.gentle(need) && REACH.compress(need)
  for (const reach of [REACH.routine, spareEdits])
    yield { plan: planBatch(snapshot, { tail, reach: within(reach), digests: true, shrinkAfter: SHRINK_EARLY }) }
  for (const reach of [spareEdits, REACH.gentle]) yield { plan: deepBatch(snapshot, within(reach), tail) }
}

/** Shrinks all but the latest digests. What the last job has left in the tail goes too, as do pastes there. */
function deepBatch(snapshot: Snapshot, reach: Reach, tail: number): Plan {
  const { paste, result } = assess(snapshot)
  const inTail = snapshot.view.slice(tail, minimalTail(snapshot)).filter(isShown)
  const turn = new Set(currentTurn(snapshot.conversation))
  const isLeftover = (item: Shown, call: Call): boolean =>
    !turn.has(item.message) && !call.failed && REACH.gentle(result(call))
  return combine([
    planBatch(snapshot, { tail, reach, digests: true, shrinkAfter: SHRINK_EARLIEST }),
    ...inTail.map((item) => (reach(paste(item.message)) ? planPasteStub(snapshot, item) : emptyPlan())),
    ...inTail.map((item) => planStubs(snapshot, item, (call) => (isLeftover(item, call) ? "old" : undefined))),
  ])
}

/** A summary's call is set against what it frees beyond `instead`, which is written once and read with every request. */
function paysForItsCall(snapshot: Snapshot, option: Option, instead: Option): boolean {
  const { model, requestTokens, calibration } = snapshot
  const { tokens = 0, budget = 0 } = option.summary ?? {}
  const gain = tokensFreed(option) - tokensFreed(instead)
  const { read, write } = cacheFor(snapshot)
  // It reads about what would have stayed of those items, and some of their results.
  const input = Math.min(tokens, gain + budget) + budget * ORIGINALS_PER_SUMMARY
  const output = (budget * outputRate(model, requestTokens)) / inputRate(model, requestTokens)
  const isSizeable = toProviderTokens(calibration, gain) >= snapshot.limits.max * LEAST_EMERGENCY_GAIN
  return isSizeable && gain * (write + read * SUMMARY_PAYBACK_REQUESTS) >= input + output
}

/**
 * The current prompt's paste, which one call gets back; then the least needed results, as few as will do; then a
 * shorter tail; then a summary of everything.
 */
function* workInHand(snapshot: Snapshot, within: Within, { atLeast, summaryBudget }: Aim): Generator<Option> {
  const tails = shrinkingTails(snapshot)
  const all = within(REACH.lastResort)
  const { result, paste } = assess(snapshot)
  const reaches = snapshot.view
    .filter(isShown)
    .flatMap(({ message }) => (message.role === "user" ? paste(message) : message.calls.map(result)))
    .filter((need) => !REACH.gentle(need))
    .sort(byNeed)
    .map((last) => within((need) => byNeed(need, last) <= 0))
  for (const tail of tails) {
    const batch = (reach: Reach): Plan => deepBatch(snapshot, reach, tail)
    const deepest = batch(all)
    const isEnough = (reach: Reach): boolean => batch(reach).freed >= atLeast
    yield { plan: deepest.freed < atLeast ? deepest : batch(firstThat(reaches, isEnough) ?? all) }
  }
  for (const tail of tails) yield* summaryOption(deepestCut(snapshot, all, tail), summaryBudget)
}

/** By bisection: `test` must hold for all items after the first for which it does. */
function firstThat<Item>(items: readonly Item[], test: (item: Item) => boolean): Item | undefined {
  let [low, high] = [0, items.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (test(items[middle] as Item)) high = middle
    else low = middle + 1
  }
  return items[low]
}

const summaryOption = ({ stubs, ...cut }: Cut, budget: EstimatedTokens): Option[] =>
  cut.items.length ? [{ plan: stubs, summary: { ...cut, budget } }] : []
