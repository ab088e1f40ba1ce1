import { cachedTokens, coldReason, describeCache } from "../cost/cache.ts"
import { planBatch } from "./batch.ts"
import { isEmpty, type Plan } from "./plan.ts"
import { createProtection } from "./retention/protection.ts"
import { routineTail } from "./retention/tail.ts"
import { workingSet } from "./retention/working-set.ts"
import type { Snapshot } from "./snapshot.ts"

export interface Verdict {
  run: boolean
  reason: string
}

/**
 * A batch must pay back in this share of the requests since the last one. Under steady growth a half is cheapest, as in
 * any lot-size problem; a third allows for the session ending first.
 */
const PAYBACK_SHARE = 1 / 3
/** Even a free rewrite costs the model the reasoning after it, so it has to free something. */
const WORTH_A_BATCH = 1000

/** Why routine batches are off for this request, if they are. */
export function routineOffReason({ config, model, manual, requestTokens, limits }: Snapshot): string | undefined {
  if (manual && !config.manualMode.automaticStrategies) return "manual mode is on, without automatic strategies"
  if (config.contextMode === "max" && !model.local) return 'contextMode is "max"'
  return requestTokens < limits.min ? "the request is under the lower limit" : undefined
}

export const planRoutine = (snapshot: Snapshot): Plan =>
  planBatch(snapshot, {
    tail: routineTail(snapshot),
    protection: createProtection(snapshot.conversation, snapshot.config),
    working: workingSet(snapshot),
    digests: snapshot.config.strategies.digest.enabled && !snapshot.manual,
  })

export function shouldRunBatch(snapshot: Snapshot, plan: Plan, now: number): Verdict {
  if (isEmpty(plan) || plan.freed < WORTH_A_BATCH) return { run: false, reason: "there is too little to take" }
  const cold = coldReason(snapshot, now)
  if (cold) return { run: true, reason: cold }

  const { ledger, model } = snapshot
  const { write, read } = describeCache(model)
  const touched = [...plan.blocks.map(({ anchor }) => anchor), ...plan.stubs.map(({ message }) => message)]
  const cachedNow = cachedTokens(snapshot, ledger.rewritten)
  const cachedAfter = cachedTokens(snapshot, new Set([...ledger.rewritten, ...touched]))
  // What this request costs with the batch, less what it costs without.
  const extra = (cachedNow - cachedAfter) * (write - read) - plan.freed * write
  const payback = Math.max(0, extra / (plan.freed * read))
  if (payback === 0) return { run: true, reason: "it makes even this request cheaper" }
  const horizon = (ledger.requestCount - ledger.lastBatchRequest) * PAYBACK_SHARE
  const when = `it pays back in ${payback.toFixed(1)} requests`
  return payback <= horizon
    ? { run: true, reason: when }
    : { run: false, reason: `${when}, and at present must in ${horizon.toFixed(1)}` }
}
