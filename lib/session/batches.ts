import { resolveLimits } from "../cost/limits.ts"
import { planBlock } from "../policy/blocks.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isStalled } from "../policy/emergency/cooldown.ts"
import { isOverLimit, planEmergency } from "../policy/emergency/plan.ts"
import { addTo } from "../policy/plan.ts"
import { planRoutine, routineOffReason, shouldRunBatch } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { commitBatch } from "./commit.ts"
import { warnOncePerSession } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { writeSummary } from "./summarize.ts"

/** Makes the batch that this request calls for, if any. */
export async function runDueBatch(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  now: number,
  signal: AbortSignal,
): Promise<void> {
  if (isOverLimit(snapshot)) return runEmergencyBatch(runtime, session, snapshot, signal)
  const { requestTokens } = snapshot
  const hold = routineOffReason(snapshot)
  if (hold) return runtime.log(session.id, "no batch", { reason: hold, requestTokens })
  const plan = planRoutine(snapshot)
  const { run, reason } = shouldRunBatch(snapshot, plan, now)
  if (!run) return runtime.log(session.id, "no batch", { reason, requestTokens, waiting: plan.freed })
  await commitBatch(runtime, session, snapshot, { plan, cause: "routine", reason })
}

async function runEmergencyBatch(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  signal: AbortSignal,
): Promise<void> {
  const { requestTokens, config, model } = snapshot
  const emergency = planEmergency(snapshot)
  if (emergency.kind !== "batch") {
    const reason = emergency.kind === "wait" ? emergency.reason : `the floor is ${emergency.floor}`
    runtime.log(session.id, "no batch", { reason, requestTokens })
    if (emergency.kind === "wait" && !isStalled(snapshot.ledger)) return
    // The warning is keyed by the limit without its summary buffer, which moves a little with every request.
    return warnOncePerSession(runtime, session, `floor:${resolveLimits(config, model).max}`, floorReport(snapshot))
  }

  const { plan, summary, record } = emergency
  if (summary) {
    const { text, origin, outcome } = await writeSummary(runtime, session, snapshot, summary, signal)
    const block = { id: snapshot.ledger.nextBlock, origin, topic: "the session so far", summary: text }
    addTo(plan, planBlock(snapshot, summary.items, block))
    Object.assign(record, outcome)
  }
  await commitBatch(runtime, session, snapshot, {
    plan,
    cause: "emergency",
    reason: "the request was over the limit",
    emergency: record,
  })
  if (emergency.takesProtected) {
    const text =
      "protected content was filling the model's window, so older parts were pruned. /dcp pin keeps a message."
    warnOncePerSession(runtime, session, "protection", text)
  }
}
