import { planBlock } from "../policy/blocks.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isOver, planEmergency } from "../policy/emergency.ts"
import { limitsOf } from "../policy/limits.ts"
import { addTo } from "../policy/plan.ts"
import { judge, planRoutine, routineHold } from "../policy/routine.ts"
import type { Scene } from "../policy/scene.ts"
import { isStalled } from "../policy/waiting.ts"
import { commitBatch } from "./batch.ts"
import { warnOnceForGood } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { writeSummary } from "./summarize.ts"

/** Makes the batch that this request calls for, if any. */
export async function govern(
  runtime: Runtime,
  session: Session,
  scene: Scene,
  now: number,
  signal: AbortSignal,
): Promise<void> {
  if (isOver(scene)) return relieve(runtime, session, scene, signal)
  const { pressure } = scene
  const hold = routineHold(scene)
  if (hold) return runtime.log(session.id, "no batch", { reason: hold, pressure })
  const plan = planRoutine(scene)
  const { run, reason } = judge(scene, plan, now)
  if (!run) return runtime.log(session.id, "no batch", { reason, pressure, waiting: plan.freed })
  await commitBatch(runtime, session, scene, { plan, cause: "routine", reason })
}

async function relieve(runtime: Runtime, session: Session, scene: Scene, signal: AbortSignal): Promise<void> {
  const { pressure, config, model } = scene
  const emergency = planEmergency(scene)
  if (emergency.kind !== "pass") {
    const reason = emergency.kind === "wait" ? emergency.reason : `the floor is ${emergency.floor}`
    runtime.log(session.id, "no batch", { reason, pressure })
    if (emergency.kind === "wait" && !isStalled(scene.ledger)) return
    // By the limit as it was set, since the summary buffer moves it a little with every calibration.
    return warnOnceForGood(runtime, session, `floor:${limitsOf(config, model).max}`, floorReport(scene))
  }

  const { plan, summary, pass } = emergency
  if (summary) {
    const { text, origin, outcome } = await writeSummary(runtime, session, scene, summary, signal)
    const block = { id: scene.ledger.nextBlock, origin, topic: "the session so far", summary: text }
    addTo(plan, planBlock(scene, summary.items, block))
    Object.assign(pass, outcome)
  }
  await commitBatch(runtime, session, scene, {
    plan,
    cause: "emergency",
    reason: "the request was over the limit",
    pass,
  })
  if (emergency.takesProtected) {
    const text =
      "protected content was filling the model's window, so older parts were pruned. /dcp pin keeps a message."
    warnOnceForGood(runtime, session, "protection", text)
  }
}
