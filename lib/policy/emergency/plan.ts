import type { EstimatedTokens, ProviderTokens } from "../../conversation/tokens.ts"
import { type Calibration, toEstimatedTokens, toProviderTokens } from "../../cost/calibration.ts"
import type { EmergencyRecord } from "../../ledger/entries.ts"
import { planBatch } from "../batch.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { need, REACH } from "../retention/classes.ts"
import { routineTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import {
  EMERGENCY_AIM,
  ENOUGH_UNDER_LIMIT,
  LEAST_EMERGENCY_GAIN,
  LITTLE_GAIN_ABOVE,
  OVER_LIMIT_BATCH_SHARE,
  SUMMARY_SIZE,
} from "../tuning.ts"
import { cooldownReason } from "./cooldown.ts"
import { escalate, type SummaryRequest, tokensFreed } from "./escalation.ts"
import { findFloor, fitsUnder } from "./floor.ts"

export type Emergency =
  /** No batch can get under the limit, because `floor` is over it or too near it. */
  | { kind: "futile"; floor: ProviderTokens }
  | { kind: "wait"; reason: string }
  | { kind: "batch"; plan: Plan; summary?: SummaryRequest; record: EmergencyRecord; takesProtected: boolean }

/** In manual mode the limit is the user's business, up to where the host would compact instead. */
export const isOverLimit = ({ requestTokens, limits, manual }: Snapshot): boolean =>
  requestTokens > (manual ? limits.hardLimit : limits.max)

/** Decides what to do about a request that is over the upper limit. */
export function planEmergency(snapshot: Snapshot): Emergency {
  const { limits, requestTokens, calibration } = snapshot
  const urgent = requestTokens >= limits.hardLimit

  // 1. Find how small the request could get.
  const { reach, floor, oversized, leftToHost } = findFloor(snapshot, urgent)
  if (leftToHost || (!urgent && !fitsUnder(floor, limits.max))) return { kind: "futile", floor }

  // 2. Stop if that is too little to gain, or if the last batch gained little and nothing has changed since.
  const limit = fitsUnder(floor, limits.max) ? limits.max : limits.hardLimit
  const prunable = requestTokens - floor
  if (prunable < limit * LEAST_EMERGENCY_GAIN) return { kind: "futile", floor }
  const reason = urgent ? undefined : cooldownReason(snapshot, prunable, floor)
  if (reason) return { kind: "wait", reason }

  // 3. Take the gentlest option that lands well under the limit.
  const room = Math.max(0, limit - floor)
  const toReach = (size: ProviderTokens): EstimatedTokens =>
    toEstimatedTokens(calibration, requestTokens - size) - oversized.freed
  const { plan, summary } = escalate(snapshot, reach, {
    toFree: toReach(floor + room * EMERGENCY_AIM),
    atLeast: toReach(Math.max(highestLanding(limit, calibration), floor + room * EMERGENCY_AIM)),
    summaryBudget: summaryBudget(snapshot, room),
  })
  addTo(plan, oversized)

  // 4. Note where it lands, which decides when the next may run.
  const freed = toProviderTokens(calibration, tokensFreed({ plan, summary }))
  if (freed < limit * LEAST_EMERGENCY_GAIN) return { kind: "futile", floor }
  const record = {
    weak: requestTokens - freed > limit * LITTLE_GAIN_ABOVE,
    prunable,
    floor,
    limit: limits.max,
  }
  return { kind: "batch", plan, summary, record, takesProtected: reach(need("protected")) }
}

export function highestLanding(limit: ProviderTokens, calibration: Calibration): ProviderTokens {
  const { frame } = calibration
  const { share, tokens, mostShare } = ENOUGH_UNDER_LIMIT
  const room = limit - frame
  return frame + Math.max(room * share, Math.min(toProviderTokens(calibration, tokens), room * mostShare))
}

const summaryBudget = ({ config, calibration }: Snapshot, room: ProviderTokens): EstimatedTokens =>
  toEstimatedTokens(
    calibration,
    Math.max(SUMMARY_SIZE.leastTokens, Math.min(config.summarizer.maxTokens, room * SUMMARY_SIZE.shareOfRoom)),
  )

/** For a request that no batch can get under the limit. */
export function planOverLimit(snapshot: Snapshot): Plan {
  const plan = planBatch(snapshot, { tail: routineTail(snapshot), reach: REACH.gentle, digests: true })
  return toProviderTokens(snapshot.calibration, plan.freed) >= snapshot.requestTokens * OVER_LIMIT_BATCH_SHARE
    ? plan
    : emptyPlan()
}
