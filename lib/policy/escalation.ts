// The steps of an emergency batch, gentlest first: digests, then a shorter tail, then a summary.
import type { Call } from "../conversation/message.ts"
import { type Cut, deepestCut } from "./floor.ts"
import { planPass } from "./pass.ts"
import { emptyPlan, type Plan } from "./plan.ts"
import type { Protection } from "./protection.ts"
import type { Scene } from "./scene.ts"
import { shrinkingTails } from "./tail.ts"
import { workingSet } from "./working-set.ts"

export interface SummaryOrder extends Omit<Cut, "stubs"> {
  /** As an estimate. */
  budget: number
}

interface Option {
  plan: Plan
  summary?: SummaryOrder
}

export const gainOf = ({ plan, summary }: Option): number =>
  plan.freed + (summary ? summary.tokens - summary.budget : 0)

/** The gentlest option that frees enough, or else the one that frees most. */
export function escalate(scene: Scene, protection: Protection, toFree: number, budget: number): Option {
  let best: Option = { plan: emptyPlan() }
  for (const option of options(scene, protection, budget)) {
    if (gainOf(option) >= toFree) return option
    if (gainOf(option) > gainOf(best)) best = option
  }
  return best
}

function* options(scene: Scene, protection: Protection, budget: number): Generator<Option> {
  const tails = shrinkingTails(scene)
  const pass = (tail: number, working: ReadonlySet<Call>): Plan =>
    planPass(scene, { tail, protection, working, digests: true })
  yield { plan: pass(tails[0] ?? 0, workingSet(scene)) }
  for (const tail of tails) yield { plan: pass(tail, new Set()) }
  for (const tail of tails) {
    const { stubs, ...cut } = deepestCut(scene, protection, tail)
    if (cut.items.length) yield { plan: stubs, summary: { ...cut, budget } }
  }
}
