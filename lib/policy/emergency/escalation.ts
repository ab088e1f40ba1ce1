// The steps of an emergency batch, gentlest first. All that the model has done with goes before any that it needs.

import { isPrompt } from "../../conversation/message.ts"
import { type EstimatedTokens, estimateTokens, type ProviderTokens, sum } from "../../conversation/tokens.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import { type Item, isShown, viewTokens } from "../../pipeline/view.ts"
import { mayShorten, planBatch } from "../batch.ts"
import { verbatimSpans } from "../blocks.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { createRetention, NEED } from "../retention/assess.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { alsoProtecting, type Protection } from "../retention/protection.ts"
import { minimalTail, routineTail, shrinkingTails } from "../retention/tail.ts"
import { createTimeline } from "../retention/timeline.ts"
import type { Snapshot } from "../snapshot.ts"
import { planAttachmentStub, planStubs } from "../stubs.ts"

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

export function escalate(snapshot: Snapshot, protection: Protection, aim: Aim): Option {
  for (const options of [finishedWork, currentPaste]) {
    const option = firstToFree(aim.toFree, options(snapshot, protection, aim))
    if (tokensFreed(option) >= aim.toFree) return option
    if (tokensFreed(option) >= aim.atLeast) return { ...option, spares: true }
  }
  return firstToFree(aim.toFree, workInHand(snapshot, protection, aim))
}

/** Or else the one that frees most. */
function firstToFree(tokens: EstimatedTokens, options: Iterable<Option>): Option {
  let best: Option = { plan: emptyPlan() }
  for (const option of options) {
    if (tokensFreed(option) >= tokens) return option
    if (tokensFreed(option) > tokensFreed(best)) best = option
  }
  return best
}

/** Digests of what is merely recent, then the bulk of old prompts, then a summary of all but the work in hand. */
function* finishedWork(snapshot: Snapshot, protection: Protection, { summaryBudget }: Aim): Generator<Option> {
  const tail = routineTail(snapshot)
  for (const threshold of [NEED.routine, NEED.oldPaste]) {
    yield { plan: planBatch(snapshot, { tail, protection, threshold, digests: true }) }
  }
  yield { plan: withPastesShortened(snapshot, protection, NEED.research) }
  const { assess } = createRetention(snapshot)
  const inHand = alsoProtecting(
    protection,
    (call) => assess(call).need >= NEED.research && assess(call).need < NEED.always,
  )
  yield* summaryOption(deepestCut(snapshot, inHand, tail, NEED.research), summaryBudget)
}

/** The bulk of the prompt in hand has been read, and is one recall away, where the results would be many. */
const currentPaste = (snapshot: Snapshot, protection: Protection): Option[] => [
  { plan: withPastesShortened(snapshot, protection, NEED.always) },
]

/** All but the work in hand, and the bulk of each prompt that is needed less than `threshold`, in the tail too. */
function withPastesShortened(snapshot: Snapshot, protection: Protection, threshold: number): Plan {
  const { view, coverage } = snapshot
  const plan = planBatch(snapshot, { tail: routineTail(snapshot), protection, threshold: NEED.research, digests: true })
  const planned = new Set([...plan.blocks.flatMap(({ covers }) => covers), ...plan.stubs.map(({ message }) => message)])
  for (const item of view.slice(0, minimalTail(snapshot)).filter(isShown)) {
    const isFree = !planned.has(item.message.key) && !coverage.held.has(item.message.key)
    if (isFree && mayShorten(snapshot, item, { protection, threshold })) addTo(plan, planPasteStub(snapshot, item))
  }
  return plan
}

/** The least needed results, as few as will do; then a shorter tail; then a summary of everything. */
function* workInHand(snapshot: Snapshot, protection: Protection, { toFree, summaryBudget }: Aim): Generator<Option> {
  const tails = shrinkingTails(snapshot)
  const batch = (tail: number, threshold: number): Plan =>
    planBatch(snapshot, { tail, protection, threshold, digests: true })
  const { assess } = createRetention(snapshot)
  const needs = snapshot.view.filter(isShown).flatMap(({ calls }) => calls.map(({ call }) => assess(call).need))
  const thresholds = [...new Set([...needs.filter((need) => need > NEED.research), NEED.always])].sort((a, b) => a - b)
  for (const tail of tails) {
    const deepest = batch(tail, NEED.always)
    const isEnough = (threshold: number): boolean => batch(tail, threshold).freed >= toFree
    yield { plan: deepest.freed < toFree ? deepest : batch(tail, firstThat(thresholds, isEnough) ?? NEED.always) }
  }
  for (const tail of tails) yield* summaryOption(deepestCut(snapshot, protection, tail), summaryBudget)
}

/** By bisection: `test` must hold for all items after the first for which it does. */
function firstThat(items: readonly number[], test: (item: number) => boolean): number | undefined {
  let [low, high] = [0, items.length - 1]
  while (low < high) {
    const middle = (low + high) >> 1
    if (test(items[middle] ?? 0)) high = middle
    else low = middle + 1
  }
  return items[low]
}

const summaryOption = ({ stubs, ...cut }: Cut, budget: EstimatedTokens): Option[] =>
  cut.items.length ? [{ plan: stubs, summary: { ...cut, budget } }] : []

/** What one summary can replace before a tail, and stubs for what is not protected in the messages that stay. */
export interface Cut {
  items: Item[]
  /** What replacing the items frees, before the summary's own size. */
  tokens: EstimatedTokens
  stubs: Plan
}

function deepestCut(snapshot: Snapshot, protection: Protection, tail: number, threshold = NEED.always): Cut {
  const { view, conversation, coverage, ledger } = snapshot
  const prompts = [
    conversation.find(isPrompt),
    createTimeline(conversation).instruction,
    conversation.findLast(isPrompt),
  ]
  const held = protection.waived ? ledger.decisions.pins : coverage.held
  const items: Item[] = []
  const stubs = emptyPlan()
  for (const item of view.slice(0, tail)) {
    const { message } = item
    if (isShown(item) && held.has(message.key)) continue
    if (!isShown(item)) {
      if (item.block) items.push(item)
    } else if (protection.message(message)) {
      addTo(
        stubs,
        planStubs(item, ledger, (call) => (protection.call(call) ? undefined : "old")),
      )
    } else if (prompts.includes(message)) {
      if (mayShorten(snapshot, item, { protection, threshold })) addTo(stubs, planPasteStub(snapshot, item))
      if (threshold > NEED.task) addTo(stubs, planAttachmentStub(item, ledger))
    } else {
      items.push(item)
    }
  }
  return { items, tokens: viewTokens(items) - sum(verbatimSpans(snapshot, items), estimateTokens), stubs }
}

/** The floor: what is left after the deepest cut, which is the frame, the protected content and the newest step. */
export function smallestRequest(snapshot: Snapshot, protection: Protection): ProviderTokens {
  const { tokens, stubs } = deepestCut(snapshot, protection, minimalTail(snapshot))
  return Math.round(snapshot.requestTokens - toProviderTokens(snapshot.calibration, tokens + stubs.freed))
}

/** The size of what the model has yet to read. */
export const newestTokens = (snapshot: Snapshot): ProviderTokens =>
  toProviderTokens(snapshot.calibration, viewTokens(snapshot.view.slice(minimalTail(snapshot))))
