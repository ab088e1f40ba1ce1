import type { Call } from "../conversation/message.ts"
import type { Pass } from "../ledger/entries.ts"
import { isShown, viewTokens } from "../pipeline/view.ts"
import { escalate, gainOf, type SummaryOrder } from "./escalation.ts"
import { floorOf } from "./floor.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { NO_PROTECTION, protectionOf } from "./protection.ts"
import type { Scene } from "./scene.ts"
import { planStubs } from "./stubs.ts"
import { minimalTail } from "./tail.ts"
import { waitReason } from "./waiting.ts"

export type Emergency =
  /** No pass can get under the limit, which is below `floor`. */
  | { kind: "futile"; floor: number }
  | { kind: "wait"; reason: string }
  | { kind: "pass"; plan: Plan; summary?: SummaryOrder; pass: Pass; takesProtected: boolean }

/** Where a pass aims, between the floor (0) and the limit (1). */
const LANDING = 0.45
/** Shares of the limit: a pass is not made for less room than `USEFUL`, and is weak if it lands above `WEAK`. */
const USEFUL = 0.05
const WEAK = 0.85
const SUMMARY = { shareOfRoom: 0.2, least: 300 }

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
    // Protection gives way only where it is what fills the window, and not for one large new result.
    const newest = viewTokens(scene.view.slice(minimalTail(scene))) * scene.gauge.density
    if (bare + SUMMARY.least < limits.brim && floor - bare > newest) [protection, floor] = [NO_PROTECTION, bare]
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
  const pass = { weak: landing > limit * WEAK, prunable, floor, limit: limits.max }
  return { kind: "pass", plan, summary, pass, takesProtected: protection === NO_PROTECTION }
}

/** The newest results go only if the model could not be sent them, the largest first. It can read them in pages. */
function planOversized(scene: Scene, floor: number): Plan {
  const plan = emptyPlan()
  const newest = scene.view[minimalTail(scene)]
  if (!newest || !isShown(newest) || scene.coverage.held.has(newest.message.key)) return plan
  const size = (call: Call): number => call.inputTokens + call.outputTokens
  const isUnder = (limit: number): boolean => floor - plan.freed * scene.gauge.density < limit
  for (const largest of newest.message.calls.toSorted((a, b) => size(b) - size(a))) {
    if (isUnder(scene.limits.brim)) break
    const stubs = planStubs(newest, scene.ledger, (call) => (call === largest ? "oversized" : undefined))
    addTo(plan, stubs)
  }
  return isUnder(scene.model.compactsAt) ? plan : emptyPlan()
}
