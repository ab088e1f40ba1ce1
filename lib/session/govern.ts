import { planBlock } from "../policy/blocks.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isOver, planEmergency } from "../policy/emergency.ts"
import { addTo } from "../policy/plan.ts"
import { judge, planRoutine, routineHold } from "../policy/routine.ts"
import type { Scene } from "../policy/scene.ts"
import { commitBatch } from "./batch.ts"
import { warnOnceForGood } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { writeSummary } from "./summarize.ts"

/** Makes the batch that this request calls for, if any. */
export async function govern(runtime: Runtime, session: Session, scene: Scene, now: number): Promise<void> {
  if (isOver(scene)) return relieve(runtime, session, scene)
  const { pressure } = scene
  const hold = routineHold(scene)
  if (hold) return runtime.log(session.id, "no batch", { reason: hold, pressure })
  const plan = planRoutine(scene)
  const { run, reason } = judge(scene, plan, now)
  if (!run) return runtime.log(session.id, "no batch", { reason, pressure, waiting: plan.freed })
  await commitBatch(runtime, session, scene, { plan, cause: "routine", reason })
}

async function relieve(runtime: Runtime, session: Session, scene: Scene): Promise<void> {
  const { pressure, limits } = scene
  const emergency = planEmergency(scene)
  if (emergency.kind === "wait") return runtime.log(session.id, "no batch", { reason: emergency.reason, pressure })
  if (emergency.kind === "futile") {
    runtime.log(session.id, "no batch", { reason: "no pass can help", pressure, floor: emergency.floor })
    return warnOnceForGood(runtime, session, `floor:${limits.max}`, floorReport(scene))
  }

  const { plan, summary, pass } = emergency
  if (summary) {
    const { text, origin, failed } = await writeSummary(runtime, session, scene, summary)
    // Another process may have made a block while the summariser ran.
    session.journal.refresh()
    addTo(
      plan,
      planBlock(scene, summary.items, {
        id: session.ledger.nextBlock,
        origin,
        topic: "the session so far",
        summary: text,
      }),
    )
    pass.summarizerFailed = failed
  }
  await commitBatch(runtime, session, scene, {
    plan,
    cause: "emergency",
    reason: "the request was over the limit",
    pass,
  })
}
