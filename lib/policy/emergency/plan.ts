import type { EstimatedTokens, ProviderTokens } from "../../conversation/tokens.ts"
import { toEstimatedTokens, toProviderTokens } from "../../cost/calibration.ts"
import type { EmergencyRecord } from "../../ledger/entries.ts"
import { planBatch } from "../batch.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { NEED } from "../retention/assess.ts"
import { createProtection } from "../retention/protection.ts"
import { routineTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { cooldownReason } from "./cooldown.ts"
import { escalate, type SummaryRequest, tokensFreed } from "./escalation.ts"
import { findFloor, fitsUnder, SHORTEST_SUMMARY } from "./floor.ts"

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
/** A batch that takes nothing that the model needs is enough if it lands under this share of the limit. */
const SPARING = 0.9
const SUMMARY_SHARE_OF_ROOM = 0.2

/** In manual mode the limit is the user's business, up to where the host would compact instead. */
export const isOverLimit = ({ requestTokens, limits, manual }: Snapshot): boolean =>
  requestTokens > (manual ? limits.hardLimit : limits.max)

/** Decides what to do about a request that is over the upper limit. */
export function planEmergency(snapshot: Snapshot): Emergency {
  const { limits, requestTokens, calibration } = snapshot
  const urgent = requestTokens >= limits.hardLimit

  // 1. Find how small the request could get.
  const { protection, floor, oversized, leftToHost } = findFloor(snapshot, urgent)
  if (leftToHost || (!urgent && !fitsUnder(floor, limits.max))) return { kind: "futile", floor }

  // 2. Stop if that is too little to gain, or if the last batch gained little and nothing has changed since.
  const limit = fitsUnder(floor, limits.max) ? limits.max : limits.hardLimit
  const prunable = requestTokens - floor
  if (prunable < limit * USEFUL) return { kind: "futile", floor }
  const reason = urgent ? undefined : cooldownReason(snapshot, prunable, floor)
  if (reason) return { kind: "wait", reason }

  // 3. Take the gentlest option that lands well under the limit.
  const room = Math.max(0, limit - floor)
  const toReach = (size: ProviderTokens): EstimatedTokens =>
    toEstimatedTokens(calibration, requestTokens - size) - oversized.freed
  const { plan, summary, spares } = escalate(snapshot, protection, {
    toFree: toReach(floor + room * LANDING),
    atLeast: toReach(limit * SPARING),
    summaryBudget: summaryBudget(snapshot, room),
  })
  addTo(plan, oversized)

  // 4. Note where it lands, which decides when the next may run.
  const freed = toProviderTokens(calibration, tokensFreed({ plan, summary }))
  if (freed < limit * USEFUL) return { kind: "futile", floor }
  const record = { weak: !spares && requestTokens - freed > limit * WEAK, prunable, floor, limit: limits.max }
  return { kind: "batch", plan, summary, record, takesProtected: protection.waived === true }
}

const summaryBudget = ({ config, calibration }: Snapshot, room: ProviderTokens): EstimatedTokens =>
  toEstimatedTokens(
    calibration,
    Math.max(SHORTEST_SUMMARY, Math.min(config.summarizer.maxTokens, room * SUMMARY_SHARE_OF_ROOM)),
  )

/**
 * Over a limit that no batch can get under, what the model has done with still goes, once it is this share of the
 * request.
 */
const FINISHED_SHARE = 0.25

export function planOverLimit(snapshot: Snapshot): Plan {
  const scope = { tail: routineTail(snapshot), protection: createProtection(snapshot), threshold: NEED.oldPaste }
  const plan = planBatch(snapshot, { ...scope, digests: true })
  return toProviderTokens(snapshot.calibration, plan.freed) >= snapshot.requestTokens * FINISHED_SHARE
    ? plan
    : emptyPlan()
}
