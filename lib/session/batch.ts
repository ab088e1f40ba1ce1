import type { Pass } from "../ledger/entries.ts"
import type { Plan } from "../policy/plan.ts"
import type { Scene } from "../policy/scene.ts"
import { announceBatch } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

export interface Batch {
  plan: Plan
  cause: "routine" | "emergency" | "compress" | "sweep"
  reason: string
  pass?: Pass
}

/** One entry, so that a batch is on disk whole or not at all. */
export async function commitBatch(runtime: Runtime, session: Session, scene: Scene, batch: Batch): Promise<void> {
  const { plan, cause, reason, pass } = batch
  await session.journal.commit({ type: "batch", cause, blocks: plan.blocks, stubs: plan.stubs, pass })
  const freed = Math.round(plan.freed * scene.gauge.density)
  runtime.log(session.id, `${cause} batch`, {
    reason,
    pressure: scene.pressure,
    freed,
    blocks: plan.blocks.map(({ id, origin, span }) => ({ id, origin, span })),
    stubs: plan.stubs.map((stub) => ({
      ref: scene.ledger.messages.get(stub.message)?.ref,
      call: stub.call,
      reason: stub.reason,
    })),
  })
  // A command's own answer is its notice.
  if (cause !== "sweep") announceBatch(runtime, session, plan, freed, reason)
}
