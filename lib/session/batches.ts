import { estimateTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { PreparedSummary } from "../ledger/entries.ts"
import { type Item, viewTokens } from "../pipeline/view.ts"
import { planSummary } from "../policy/blocks.ts"
import { floorReport } from "../policy/breakdown.ts"
import { preparedItems } from "../policy/emergency/ahead.ts"
import { planUnderByteCap } from "../policy/emergency/bytes.ts"
import { isStalled } from "../policy/emergency/cooldown.ts"
import type { SummaryRequest } from "../policy/emergency/escalation.ts"
import { isOverLimit, planEmergency, planOverLimit } from "../policy/emergency/plan.ts"
import { resolveLimits } from "../policy/limits.ts"
import { addTo, emptyPlan, isEmpty } from "../policy/plan.ts"
import { isTimeToPlan, planRoutine, routineOffReason, shouldRunBatch } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { PREPARED_SUMMARY_SHARE } from "../policy/tuning.ts"
import { commitBatch } from "./commit.ts"
import { warnOncePerSession } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { writeSummary } from "./summarize.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

/** Makes the batch that this request calls for, if any. */
export async function runDueBatch(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  now: number,
  signal: AbortSignal,
): Promise<void> {
  if (isOverLimit(snapshot) && (await runEmergencyBatch(runtime, session, snapshot, signal))) return
  const { requestTokens } = snapshot
  const hold = routineOffReason(snapshot)
  if (hold) return runtime.log(session.id, "no batch", { reason: hold, requestTokens })
  if (!isTimeToPlan(snapshot, now)) return
  const plan = planRoutine(snapshot)
  const { run, reason } = shouldRunBatch(snapshot, plan, now)
  if (!run) return runtime.log(session.id, "no batch", { reason, requestTokens, waiting: plan.freed })
  await commitBatch(runtime, session, snapshot, { plan, cause: "routine", reason })
}

const OVER_LIMIT = "the request was over the limit"

/** Says whether it made one. */
async function runEmergencyBatch(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  signal: AbortSignal,
): Promise<boolean> {
  const { requestTokens, config, model } = snapshot
  const emergency = planEmergency(snapshot)
  if (emergency.kind !== "batch") {
    const reason = emergency.kind === "wait" ? emergency.reason : `the floor is ${emergency.floor}`
    runtime.log(session.id, "no batch", { reason, requestTokens })
    if (emergency.kind === "wait" && !isStalled(snapshot.ledger)) return false
    // The warning is keyed by the limit without its summary buffer, which moves a little with every request.
    warnOncePerSession(runtime, session, `floor:${resolveLimits(config, model).max}`, floorReport(snapshot))
    const plan = emergency.kind === "futile" ? planOverLimit(snapshot) : emptyPlan()
    if (!isEmpty(plan)) await commitBatch(runtime, session, snapshot, { plan, cause: "emergency", reason: OVER_LIMIT })
    return !isEmpty(plan)
  }

  const { plan, summary, record } = emergency
  if (summary) {
    const { items, text, origin, outcome } = await summaryFor(runtime, session, snapshot, summary, signal)
    addTo(plan, planSummary(snapshot, items, { text, origin }))
    Object.assign(record, outcome)
  }
  await commitBatch(runtime, session, snapshot, { plan, cause: "emergency", reason: OVER_LIMIT, emergency: record })
  if (emergency.takesProtected) {
    const text =
      "protected content was filling the model's window, so older parts were pruned. /dcp pin keeps a message."
    warnOncePerSession(runtime, session, "protection", text)
  }
  return true
}

async function summaryFor(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  wanted: SummaryRequest,
  signal: AbortSignal,
): Promise<Omit<PreparedSummary, "messages"> & { items: Item[] }> {
  const { preparing } = session
  if (preparing) {
    await withTimeout(TIMEOUT_MS.none, preparing.done, signal).finally(() => preparing.stop.abort())
  }
  const { prepared } = session.ledger
  const items = preparedItems(snapshot, prepared)
  if (prepared && items) {
    const freed = viewTokens(items) - estimateTokens(prepared.text)
    const fits = snapshot.requestTokens - toProviderTokens(snapshot.calibration, freed) < snapshot.limits.max
    if (fits && freed >= (wanted.tokens - wanted.budget) * PREPARED_SUMMARY_SHARE) return { ...prepared, items }
  }
  return { ...(await writeSummary(runtime, session, snapshot, wanted, signal)), items: wanted.items }
}

export async function keepUnderByteCap(runtime: Runtime, session: Session, snapshot: Snapshot): Promise<void> {
  const plan = planUnderByteCap(snapshot)
  const reason = `the request was over ${snapshot.config.provider.maxRequestMegabytes} MB`
  if (!isEmpty(plan)) await commitBatch(runtime, session, snapshot, { plan, cause: "emergency", reason })
}
