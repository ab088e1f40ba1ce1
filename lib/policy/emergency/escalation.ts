// The steps of an emergency batch, gentlest first. All that the model has done with goes before any that it needs.

import type { EstimatedTokens } from "../../conversation/tokens.ts"
import { isShown } from "../../pipeline/view.ts"
import { planBatch } from "../batch.ts"
import { combine, emptyPlan, type Plan } from "../plan.ts"
import { assess } from "../retention/assess.ts"
import { byNeed, either, PROTECTED, type Reach, upTo } from "../retention/levels.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { minimalTail, routineTail, shrinkingTails } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { type Cut, deepestCut } from "./cut.ts"

export interface SummaryRequest extends Omit<Cut, "stubs"> {
  budget: EstimatedTokens
}

export interface Option {
  plan: Plan
  summary?: SummaryRequest
  /** It stops short of its aim, to leave the model what it is working from. */
  spares?: boolean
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
  const reachTo: ReachTo = (level, rank) => (one) => deepest(one) && either(upTo(level, rank), PROTECTED)(one)
  for (const options of [finishedWork, currentPaste]) {
    const option = firstToFree(aim.toFree, options(snapshot, reachTo, aim))
    if (tokensFreed(option) >= aim.toFree) return option
    if (tokensFreed(option) >= aim.atLeast) return { ...option, spares: true }
  }
  return firstToFree(aim.toFree, workInHand(snapshot, reachTo, aim))
}

type ReachTo = typeof upTo

/** Or else the one that frees most. */
function firstToFree(tokens: EstimatedTokens, options: Iterable<Option>): Option {
  let best: Option = { plan: emptyPlan() }
  for (const option of options) {
    if (tokensFreed(option) >= tokens) return option
    if (tokensFreed(option) > tokensFreed(best)) best = option
  }
  return best
}

/** Digests of finished and then of recent work, then the bulk of old prompts, then a summary of all that. */
function* finishedWork(snapshot: Snapshot, reachTo: ReachTo, { summaryBudget }: Aim): Generator<Option> {
  const tail = routineTail(snapshot)
  for (const level of ["finished", "recent"] as const) {
    yield { plan: planBatch(snapshot, { tail, reach: reachTo(level), digests: true }) }
  }
  yield { plan: withPastesShortened(snapshot, reachTo("prose")) }
  yield* summaryOption(deepestCut(snapshot, reachTo("prose"), tail), summaryBudget)
}

/** The model has read the current prompt's paste, and can get it back in one call, where results would take many. */
const currentPaste = (snapshot: Snapshot, reachTo: ReachTo): Option[] => [
  { plan: withPastesShortened(snapshot, reachTo("paste")) },
]

/** A batch that also shortens the pastes in the tail. */
function withPastesShortened(snapshot: Snapshot, reach: Reach): Plan {
  const tail = routineTail(snapshot)
  const inTail = snapshot.view.slice(tail, minimalTail(snapshot)).filter(isShown)
  const pastes = inTail.filter(({ message }) => reach(assess(snapshot).paste(message)))
  return combine([
    planBatch(snapshot, { tail, reach, digests: true }),
    ...pastes.map((item) => planPasteStub(snapshot, item)),
  ])
}

/** The least needed results, as few as will do; then a shorter tail; then a summary of everything. */
function* workInHand(snapshot: Snapshot, reachTo: ReachTo, { toFree, summaryBudget }: Aim): Generator<Option> {
  const tails = shrinkingTails(snapshot)
  const all = reachTo("protected")
  const { result } = assess(snapshot)
  const needs = snapshot.view.filter(isShown).flatMap(({ calls }) => calls.map(({ call }) => result(call)))
  const reaches = needs
    .filter((need) => !upTo("paste")(need))
    .sort(byNeed)
    .map(({ level, rank }) => reachTo(level, rank))
  for (const tail of tails) {
    const batch = (reach: Reach): Plan => planBatch(snapshot, { tail, reach, digests: true })
    const deepest = batch(all)
    const isEnough = (reach: Reach): boolean => batch(reach).freed >= toFree
    yield { plan: deepest.freed < toFree ? deepest : batch(firstThat(reaches, isEnough) ?? all) }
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
