import { currentTurn } from "../conversation/message.ts"
import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { inputRate } from "../cost/cache.ts"
import { requestSize, toProviderTokens } from "../cost/calibration.ts"
import { cachedTokens, coldCause } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import type { Forecast } from "../ledger/entries.ts"
import { formatTokens, plural } from "../text/format.ts"
import { planBatch } from "./batch.ts"
import { type Plan, touchedBy } from "./plan.ts"
import { REACH } from "./retention/classes.ts"
import { routineTail } from "./retention/tail.ts"
import type { Snapshot } from "./snapshot.ts"
import {
  GROWTH_OVER_REQUESTS,
  LIMIT_IN_SIGHT,
  PAYBACK_SHARE,
  PLAN_EVERY_REQUESTS,
  SHRINK_UNDER_PRESSURE,
  STAKE,
  UNDER_PRICE_EDGE,
  WORTH_A_BATCH,
} from "./tuning.ts"

export interface Verdict {
  run: boolean
  reason: string
}

const COLD: Record<NonNullable<Forecast["cold"]>, string> = {
  first: "nothing is cached yet, so it costs nothing",
  model: "the model has changed, so it costs nothing",
  compaction: "the session was just compacted, so it costs nothing",
  tools: "opencode has changed its tools, so it costs nothing",
  expired: "the cache has expired, so it costs nothing",
}

/** Why routine batches are off for this request, if they are. */
export function routineOffReason({
  config,
  model,
  manual,
  canRecall,
  requestTokens,
  limits,
}: Snapshot): string | undefined {
  if (!canRecall) return "this agent may not use dcp_recall, so it could not get anything back"
  if (manual && !config.manualMode.automaticStrategies) return "manual mode is on"
  if (config.contextMode === "max" && !model.local)
    return 'contextMode is "max", so nothing is pruned short of the limit'
  return requestTokens < limits.min
    ? `nothing is pruned until a request has ${formatTokens(limits.min)} tokens`
    : undefined
}

export const isTimeToPlan = (snapshot: Snapshot, now: number): boolean =>
  snapshot.ledger.requestCount % PLAN_EVERY_REQUESTS === 0 ||
  snapshot.ledger.rewritten.size > 0 ||
  currentTurn(snapshot.conversation).length === 1 ||
  isPastEdge(snapshot, snapshot.ledger.requests.at(-1)?.size ?? 0) ||
  coldCause(snapshot, now) !== undefined

/** Whether the request is in a dearer price tier than one of this size. */
const isPastEdge = ({ model, requestTokens }: Snapshot, size: ProviderTokens): boolean =>
  inputRate(model, requestTokens) > inputRate(model, size)

export function planRoutine(snapshot: Snapshot, now: number): Plan {
  const { config, manual, requestTokens, limits } = snapshot
  // What is freed now, at no cost, puts off a rewrite that would cost.
  const isPressed =
    requestTokens > limits.max * LIMIT_IN_SIGHT &&
    (coldCause(snapshot, now) !== undefined || snapshot.ledger.rewritten.size > 0)
  return planBatch(snapshot, {
    tail: routineTail(snapshot),
    reach: REACH.routine,
    digests: config.strategies.digest.enabled && !manual,
    shrinkAfter: isPressed ? SHRINK_UNDER_PRESSURE[0] : undefined,
  })
}

/** At the rate at which the last few requests grew. */
export function requestsUntilLimit({ ledger, limits, requestTokens }: Snapshot): number {
  const recent = ledger.requests.slice(-GROWTH_OVER_REQUESTS)
  const growth = sum(recent.entries(), ([index, one]) =>
    Math.max(0, (recent[index + 1]?.size ?? requestTokens) - one.size),
  )
  return growth ? ((limits.max - requestTokens) * recent.length) / growth : Number.POSITIVE_INFINITY
}

export function shouldRunBatch(snapshot: Snapshot, plan: Plan, now: number): Verdict {
  const { ledger, calibration, requestTokens } = snapshot
  const freed = toProviderTokens(calibration, plan.freed)
  if (freed < Math.max(WORTH_A_BATCH.tokens, requestTokens * WORTH_A_BATCH.shareOfRequest)) {
    return { run: false, reason: "there is too little to prune" }
  }
  const cold = coldCause(snapshot, now)
  if (cold) return { run: true, reason: COLD[cold] }
  const after = requestTokens - freed
  if (isPastEdge(snapshot, after / UNDER_PRICE_EDGE))
    return { run: true, reason: "it gets the request back to the model's lower price" }

  const costWith = (size: ProviderTokens, changes: Iterable<string>): number =>
    requestCost(
      snapshot,
      size,
      Math.min(size, requestSize(calibration, cachedTokens(snapshot, new Set(changes)).cached)),
    )
  // What this request costs more with the batch, and what each later one costs less.
  const extra = costWith(after, [...ledger.rewritten, ...touchedBy(plan)]) - costWith(requestTokens, ledger.rewritten)
  const gain = requestCost(snapshot, requestTokens, requestTokens) - requestCost(snapshot, after, after)
  if (extra <= 0) return { run: true, reason: "it makes even this request cheaper" }

  const { cost, plainCost } = ledger.bill
  const affordable = Math.max(0, plainCost - cost) + plainCost * STAKE.shareOfBill
  const paysInTime = extra / gain <= (ledger.requestCount - ledger.lastBatchRequest) * PAYBACK_SHARE
  const isSafe = (extra - affordable) / gain <= ledger.requestCount * STAKE.shareOfRequests
  const payback = plural(Math.ceil(extra / gain), "request")
  return paysInTime && isSafe
    ? { run: true, reason: `it pays for itself within ${payback}` }
    : {
        run: false,
        reason: `pruning makes the provider cache the conversation again, and it would take ${payback} to win that cost back`,
      }
}
