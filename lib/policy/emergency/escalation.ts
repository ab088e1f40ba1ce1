// The steps of an emergency batch, gentlest first: digests, then a shorter tail, then a summary.

import type { Call } from "../../conversation/message.ts"
import { isPrompt } from "../../conversation/message.ts"
import type { EstimatedTokens, ProviderTokens } from "../../conversation/tokens.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import type { Item } from "../../pipeline/view.ts"
import { isShown, viewTokens } from "../../pipeline/view.ts"
import { planBatch } from "../batch.ts"
import { verbatimSpans } from "../blocks.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import type { Protection } from "../retention/protection.ts"
import { NO_PROTECTION } from "../retention/protection.ts"
import { minimalTail, shrinkingTails } from "../retention/tail.ts"
import { workingSet } from "../retention/working-set.ts"
import type { Snapshot } from "../snapshot.ts"
import { planStubs } from "../stubs.ts"

export interface SummaryRequest extends Omit<Cut, "stubs"> {
  budget: EstimatedTokens
}

interface Option {
  plan: Plan
  summary?: SummaryRequest
}

export const tokensFreed = ({ plan, summary }: Option): EstimatedTokens =>
  plan.freed + (summary ? summary.tokens - summary.budget : 0)

/** The gentlest option that frees enough, or else the one that frees most. */
export function escalate(
  snapshot: Snapshot,
  protection: Protection,
  toFree: EstimatedTokens,
  budget: EstimatedTokens,
): Option {
  let best: Option = { plan: emptyPlan() }
  for (const option of options(snapshot, protection, budget)) {
    if (tokensFreed(option) >= toFree) return option
    if (tokensFreed(option) > tokensFreed(best)) best = option
  }
  return best
}

function* options(snapshot: Snapshot, protection: Protection, budget: number): Generator<Option> {
  const tails = shrinkingTails(snapshot)
  const batch = (tail: number, working: ReadonlySet<Call>): Plan =>
    planBatch(snapshot, { tail, protection, working, digests: true })
  yield { plan: batch(tails[0] ?? 0, workingSet(snapshot)) }
  for (const tail of tails) yield { plan: batch(tail, new Set()) }
  for (const tail of tails) {
    const { stubs, ...cut } = deepestCut(snapshot, protection, tail)
    if (cut.items.length) yield { plan: stubs, summary: { ...cut, budget } }
  }
}

/** What one summary can replace before a tail, and stubs for the unprotected results in the messages that stay. */
export interface Cut {
  items: Item[]
  /** What replacing the items frees, before the summary's own size. */
  tokens: EstimatedTokens
  stubs: Plan
}

function deepestCut(snapshot: Snapshot, protection: Protection, tail: number): Cut {
  const { view, conversation, coverage, ledger } = snapshot
  const prompts = [conversation.find(isPrompt), conversation.findLast(isPrompt)]
  const held = protection === NO_PROTECTION ? ledger.pins : coverage.held
  const items: Item[] = []
  const stubs = emptyPlan()
  for (const item of view.slice(0, tail)) {
    const { message } = item
    if (isShown(item) ? held.has(message.key) || prompts.includes(message) : !item.block) continue
    if (isShown(item) && protection.message(message)) {
      addTo(
        stubs,
        planStubs(item, ledger, (call) => (protection.call(call) ? undefined : "old")),
      )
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
