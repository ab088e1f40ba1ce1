import { toProviderTokens } from "../cost/calibration.ts"
import { outdatedNudges } from "../policy/nudge.ts"
import { type Batch, batchEntry } from "../policy/plan.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { announceBatch } from "./notices.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

/** One entry, so that a batch is on disk whole or not at all. */
export async function commitBatch(runtime: Runtime, session: Session, snapshot: Snapshot, batch: Batch): Promise<void> {
  const { plan, cause, reason, emergency } = batch
  const nudges = outdatedNudges(snapshot, plan)
  await session.journal.commit({
    ...batchEntry(plan, cause, runtime.now()),
    pass: emergency,
    ...(nudges.length && { nudges }),
  })
  const freed = Math.round(toProviderTokens(snapshot.calibration, plan.freed))
  runtime.log(session.id, `${cause} batch`, {
    reason,
    requestTokens: snapshot.requestTokens,
    freed,
    blocks: plan.blocks.map(({ id, origin, span }) => ({ id, origin, span })),
    stubs: plan.stubs.map((stub) => ({
      ref: snapshot.ledger.messages.get(stub.message)?.ref,
      call: stub.call,
      reason: stub.reason,
    })),
  })
  runtime.onBatch?.(snapshot, batch)
  // A command's own answer is its notice.
  if (cause !== "sweep" && cause !== "plan") announceBatch(runtime, session, snapshot, batch)
}
