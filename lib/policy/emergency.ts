import type { Call } from "../conversation/message.ts"
import type { Pass } from "../ledger/entries.ts"
import { isShown } from "../pipeline/view.ts"
import { type Cut, deepestCut, floorOf } from "./floor.ts"
import { planPass } from "./pass.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { NO_PROTECTION, type Protection, protectionOf } from "./protection.ts"
import type { Scene } from "./scene.ts"
import { planStubs } from "./stubs.ts"
import { minimalTail, shrinkingTails } from "./tail.ts"
import { waitReason } from "./waiting.ts"
import { workingSet } from "./working-set.ts"

export interface SummaryOrder extends Omit<Cut, "stubs"> {
  /** As an estimate. */
  budget: number
}

export type Emergency =
  /** No pass can get under the limit, which is below `floor`. */
  | { kind: "futile"; floor: number }
  | { kind: "wait"; reason: string }
  | { kind: "pass"; plan: Plan; summary?: SummaryOrder; pass: Pass }

/** Where a pass aims, between the floor (0) and the limit (1). */
const LANDING = 0.45
/** Shares of the limit: a pass is not made for less room than `USEFUL`, and is weak if it lands above `WEAK`. */
const USEFUL = 0.05
const WEAK = 0.85
const SUMMARY = { shareOfRoom: 0.2, least: 300 }
const NOTHING: ReadonlySet<Call> = new Set()

/** In manual mode the limit is the user's business, up to where the host would compact instead. */
export const isOver = ({ pressure, limits, manual }: Scene): boolean => pressure > (manual ? limits.brim : limits.max)

/** Decides what to do about a request that is over the upper limit. */
export function planEmergency(scene: Scene): Emergency {
  const { limits, pressure, conversation, config } = scene
  const urgent = pressure >= limits.brim
  let protection = protectionOf(conversation, config)
  let floor = floorOf(scene, protection)
  const reachable = (limit: number): boolean => floor + SUMMARY.least < limit
  if (!reachable(limits.max) && !urgent) return { kind: "futile", floor }
  if (!reachable(limits.brim)) {
    const bare = floorOf(scene, NO_PROTECTION)
    if (bare + SUMMARY.least < limits.brim) [protection, floor] = [NO_PROTECTION, bare]
  }

  const oversized = urgent && floor >= scene.model.compactsAt ? planOversized(scene, floor) : emptyPlan()
  floor -= oversized.freed * scene.gauge.density
  const limit = reachable(limits.max) ? limits.max : limits.brim
  const prunable = pressure - floor
  if (prunable < limit * USEFUL) return { kind: "futile", floor }
  const reason = urgent ? undefined : waitReason(scene, prunable, floor)
  if (reason) return { kind: "wait", reason }

  const room = Math.max(0, limit - floor)
  const toFree = (prunable - room * LANDING) / scene.gauge.density - oversized.freed
  const budget = Math.max(SUMMARY.least, Math.min(config.summarizer.maxTokens, room * SUMMARY.shareOfRoom))
  const { plan, summary } = escalate(scene, protection, toFree, budget / scene.gauge.density)
  addTo(plan, oversized)
  const landing = pressure - gainOf({ plan, summary }) * scene.gauge.density
  if (pressure - landing < limit * USEFUL) return { kind: "futile", floor }
  return { kind: "pass", plan, summary, pass: { weak: landing > limit * WEAK, prunable, floor, limit: limits.max } }
}

interface Option {
  plan: Plan
  summary?: SummaryOrder
}

const gainOf = ({ plan, summary }: Option): number => plan.freed + (summary ? summary.tokens - summary.budget : 0)

/** The gentlest option that frees enough, or else the one that frees most. */
function escalate(scene: Scene, protection: Protection, toFree: number, budget: number): Option {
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
  for (const tail of tails) yield { plan: pass(tail, NOTHING) }
  for (const tail of tails) {
    const { stubs, ...cut } = deepestCut(scene, protection, tail)
    if (cut.items.length) yield { plan: stubs, summary: { ...cut, budget } }
  }
}

/** The newest results go only if the model could not be sent them, the largest first. It can read them in pages. */
function planOversized(scene: Scene, floor: number): Plan {
  const plan = emptyPlan()
  const newest = scene.view[minimalTail(scene)]
  if (!newest || !isShown(newest) || scene.coverage.held.has(newest.message.key)) return plan
  const size = (call: Call): number => call.inputTokens + call.outputTokens
  const fits = (): boolean => floor - plan.freed * scene.gauge.density < scene.limits.brim
  for (const largest of newest.message.calls.toSorted((a, b) => size(b) - size(a))) {
    if (!fits())
      addTo(
        plan,
        planStubs(newest, scene.ledger, (call) => (call === largest ? "oversized" : undefined)),
      )
  }
  return fits() ? plan : emptyPlan()
}
