import type { Call } from "../../conversation/message.ts"
import type { EstimatedTokens, ProviderTokens } from "../../conversation/tokens.ts"
import { toEstimatedTokens, toProviderTokens } from "../../cost/calibration.ts"
import type { EmergencyRecord } from "../../ledger/entries.ts"
import { isShown, viewTokens } from "../../pipeline/view.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import type { Protection } from "../retention/protection.ts"
import { createProtection, NO_PROTECTION } from "../retention/protection.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planStubs } from "../stubs.ts"
import { cooldownReason } from "./cooldown.ts"
import { escalate, type SummaryRequest, smallestRequest, tokensFreed } from "./escalation.ts"

export type Emergency =
  /** No batch can get under the limit, because `floor` is over it or too near it. */
  | { kind: "futile"; floor: ProviderTokens }
  | { kind: "wait"; reason: string }
  | { kind: "batch"; plan: Plan; summary?: SummaryRequest; record: EmergencyRecord; takesProtected: boolean }

/** Where a batch aims, between the floor (0) and the limit (1). */
const LANDING = 0.45
/** A batch that frees less than this share of the limit is not made. */
const USEFUL = 0.05
/** A batch that lands above this share of the limit is weak, and starts a cooldown. */
const WEAK = 0.85
const SUMMARY = { shareOfRoom: 0.2, least: 300 }

/** In manual mode the limit is the user's business, up to where the host would compact instead. */
export const isOverLimit = ({ requestTokens, limits, manual }: Snapshot): boolean =>
  requestTokens > (manual ? limits.hardLimit : limits.max)

/** Decides what to do about a request that is over the upper limit. */
export function planEmergency(snapshot: Snapshot): Emergency {
  const { limits, requestTokens, calibration } = snapshot
  const urgent = requestTokens >= limits.hardLimit

  // 1. Find how small the request could get.
  const { protection, floor, oversized } = findFloor(snapshot, urgent)
  if (!urgent && !fitsUnder(floor, limits.max)) return { kind: "futile", floor }

  // 2. Stop if that is too little to gain, or if the last batch gained little and nothing has changed since.
  const limit = fitsUnder(floor, limits.max) ? limits.max : limits.hardLimit
  const prunable = requestTokens - floor
  if (prunable < limit * USEFUL) return { kind: "futile", floor }
  const reason = urgent ? undefined : cooldownReason(snapshot, prunable, floor)
  if (reason) return { kind: "wait", reason }

  // 3. Take the gentlest option that lands well under the limit.
  const room = Math.max(0, limit - floor)
  const toFree = toEstimatedTokens(calibration, prunable - room * LANDING) - oversized.freed
  const { plan, summary } = escalate(snapshot, protection, toFree, summaryBudget(snapshot, room))
  addTo(plan, oversized)

  // 4. Note where it lands, which decides when the next may run.
  const freed = toProviderTokens(calibration, tokensFreed({ plan, summary }))
  if (freed < limit * USEFUL) return { kind: "futile", floor }
  const record = { weak: requestTokens - freed > limit * WEAK, prunable, floor, limit: limits.max }
  return { kind: "batch", plan, summary, record, takesProtected: protection === NO_PROTECTION }
}

/** With room for the shortest summary. */
const fitsUnder = (floor: ProviderTokens, limit: ProviderTokens): boolean => floor + SUMMARY.least < limit

const summaryBudget = ({ config, calibration }: Snapshot, room: ProviderTokens): EstimatedTokens =>
  toEstimatedTokens(
    calibration,
    Math.max(SUMMARY.least, Math.min(config.summarizer.maxTokens, room * SUMMARY.shareOfRoom)),
  )

interface Floor {
  floor: ProviderTokens
  /** What has to be given up to reach it: perhaps protected content, perhaps results that the model has not read. */
  protection: Protection
  oversized: Plan
}

function findFloor(snapshot: Snapshot, urgent: boolean): Floor {
  const { conversation, config, calibration, model } = snapshot
  const usual = createProtection(conversation, config)
  const protection = urgent && protectedFillsWindow(snapshot, usual) ? NO_PROTECTION : usual
  const floor = smallestRequest(snapshot, protection)
  const oversized = urgent && floor >= model.compactsAt ? planOversized(snapshot, floor) : emptyPlan()
  return { protection, oversized, floor: floor - toProviderTokens(calibration, oversized.freed) }
}

/** Protection gives way only where it is what fills the window, and not for one large new result. */
function protectedFillsWindow(snapshot: Snapshot, protection: Protection): boolean {
  const { limits, view, calibration } = snapshot
  const floor = smallestRequest(snapshot, protection)
  if (fitsUnder(floor, limits.hardLimit)) return false
  const unprotected = smallestRequest(snapshot, NO_PROTECTION)
  const newest = toProviderTokens(calibration, viewTokens(view.slice(minimalTail(snapshot))))
  return fitsUnder(unprotected, limits.hardLimit) && floor - unprotected > newest
}

/** The newest results go only if the model could not be sent them, the largest first. It can read them in pages. */
function planOversized(snapshot: Snapshot, floor: number): Plan {
  const plan = emptyPlan()
  const newest = snapshot.view[minimalTail(snapshot)]
  if (!newest || !isShown(newest) || snapshot.coverage.held.has(newest.message.key)) return plan
  const size = (call: Call): number => call.inputTokens + call.outputTokens
  const isUnder = (limit: number): boolean => floor - toProviderTokens(snapshot.calibration, plan.freed) < limit
  for (const largest of newest.message.calls.toSorted((a, b) => size(b) - size(a))) {
    if (isUnder(snapshot.limits.hardLimit)) break
    const stubs = planStubs(newest, snapshot.ledger, (call) => (call === largest ? "oversized" : undefined))
    addTo(plan, stubs)
  }
  return isUnder(snapshot.model.compactsAt) ? plan : emptyPlan()
}
