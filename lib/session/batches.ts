import { stillCached } from "../cost/forecast.ts"
import { mediaShown } from "../pipeline/view.ts"
import { planSummary } from "../policy/blocks.ts"
import { floorReport } from "../policy/breakdown.ts"
import { preparedBatch, preparedItems } from "../policy/emergency/ahead.ts"
import { batchUnder, mediaCaps } from "../policy/emergency/bytes.ts"
import { isStalled } from "../policy/emergency/cooldown.ts"
import { capsOf, countFor } from "../policy/emergency/image-cap.ts"
import { isOverLimit, planEmergency, planOverLimit } from "../policy/emergency/plan.ts"
import { resolveLimits } from "../policy/limits.ts"
import { addTo, emptyPlan, isEmpty } from "../policy/plan.ts"
import { isTimeToPlan, planRoutine, routineOffReason, shouldRunBatch } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { commitBatch } from "./commit.ts"
import { warnOnce, warnOncePerSession } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { writeSummary } from "./summarize.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

/** Makes the batch that this request calls for, if any. */
export async function runDueBatch(
  runtime: Runtime,
  session: Session,
  current: () => Snapshot,
  now: number,
  signal: AbortSignal,
): Promise<void> {
  // A summary that is paid for is used. It goes in whenever the cache is lost, and no other batch comes between.
  if (isOverLimit(current()) || !stillCached(current(), now))
    await usePreparedSummary(runtime, session, current, signal)
  const snapshot = current()
  if (isOverLimit(snapshot) && (await runEmergencyBatch(runtime, session, current, signal))) return
  if (session.preparing || preparedItems(snapshot)) return
  const { requestTokens } = snapshot
  const hold = routineOffReason(snapshot)
  if (hold) return runtime.log(session.id, "no batch", { reason: hold, requestTokens })
  if (!isTimeToPlan(snapshot, now)) return
  const plan = planRoutine(snapshot, now)
  const { run, reason } = shouldRunBatch(snapshot, plan, now)
  if (!run) return runtime.log(session.id, "no batch", { reason, requestTokens, waiting: plan.freed })
  await commitBatch(runtime, session, snapshot, { plan, cause: "routine", reason })
}

const OVER_LIMIT = "the request was over the limit"

/** Says whether it made one. */
async function runEmergencyBatch(
  runtime: Runtime,
  session: Session,
  current: () => Snapshot,
  signal: AbortSignal,
): Promise<boolean> {
  const snapshot = current()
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
    const { text, origin, outcome } = await writeSummary(runtime, session, snapshot, summary, signal)
    addTo(plan, planSummary(snapshot, summary.items, { text, origin }))
    Object.assign(record, outcome)
  }
  await commitBatch(runtime, session, snapshot, { plan, cause: "emergency", reason: OVER_LIMIT, emergency: record })
  // A summary that left the request over the limit is followed by what needs no model.
  if (summary && isOverLimit(current()) && plan.freed > 0) await runEmergencyBatch(runtime, session, current, signal)
  if (emergency.takesProtected) {
    const text =
      "protected content was filling the model's window, so older parts were pruned. /dcp pin keeps a message."
    warnOncePerSession(runtime, session, "protection", text)
  }
  return true
}

async function usePreparedSummary(
  runtime: Runtime,
  session: Session,
  current: () => Snapshot,
  signal: AbortSignal,
): Promise<void> {
  const { preparing } = session
  if (preparing) await withTimeout(TIMEOUT_MS.none, preparing.done, signal).finally(() => preparing.stop.abort())
  const snapshot = current()
  const batch = preparedBatch(snapshot)
  if (batch) await commitBatch(runtime, session, snapshot, batch)
}

export async function keepUnderMediaCaps(runtime: Runtime, session: Session, current: () => Snapshot): Promise<void> {
  for (const cap of mediaCaps(current())) {
    const batch = batchUnder(current(), cap)
    if (batch) await commitBatch(runtime, session, current(), batch)
  }
  const over = capsOf(current()).find((cap) => countFor(cap, current().view.flatMap(mediaShown)) > cap.most)
  if (!over) return
  const text = `pinned or restored messages hold more ${over.of ?? "images"} than ${current().model.name} takes. /dcp unpin or /dcp recompress lets them go.`
  warnOnce(runtime, session, "held images", text)
}
