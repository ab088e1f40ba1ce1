import { isPrompt } from "../conversation/message.ts"
import { sum, tokensOf } from "../conversation/tokens.ts"
import { type Item, isShown, viewTokens } from "../pipeline/view.ts"
import { verbatimOf } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { NO_PROTECTION, type Protection } from "./protection.ts"
import type { Scene } from "./scene.ts"
import { planStubs } from "./stubs.ts"
import { minimalTail } from "./tail.ts"

/** All before a tail that one summary may replace, and stubs for the unprotected results in what stays. */
export interface Cut {
  items: Item[]
  /** What replacing the items frees, before the summary's own size. */
  tokens: number
  stubs: Plan
}

export function deepestCut(scene: Scene, protection: Protection, tail: number): Cut {
  const { view, conversation, coverage, ledger } = scene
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
  return { items, tokens: viewTokens(items) - sum(verbatimOf(scene, items), tokensOf), stubs }
}

/** The frame, the protected content and the minimal tail: what is left after the deepest cut. */
export function floorOf(scene: Scene, protection: Protection): number {
  const { tokens, stubs } = deepestCut(scene, protection, minimalTail(scene))
  return Math.round(scene.pressure - (tokens + stubs.freed) * scene.gauge.density)
}
