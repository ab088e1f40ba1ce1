import { randomUUID } from "node:crypto"
import { isCompression } from "../conversation/call.ts"
import { COMPRESS_REQUEST } from "../conversation/markers.ts"
import { type Conversation, currentTurn } from "../conversation/message.ts"
import { userWords } from "../conversation/passages.ts"
import { blockRef } from "../conversation/refs.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { Carried } from "../ledger/carried.ts"
import { portableKeys } from "../ledger/identity.ts"
import { existsIn } from "../pipeline/sync.ts"
import { carry } from "../policy/adoption.ts"
import { planCompress } from "../policy/compress.ts"
import { commitBatch } from "../session/commit.ts"
import { loadHistory } from "../session/history.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { loadStoredInput, type RequestInput, takeSnapshot } from "../session/snapshot.ts"
import { formatTokens } from "../text/format.ts"
import { readCompressArguments } from "./arguments.ts"

/**
 * Rejects with a message for the model, and then has changed nothing. `permit` may ask the user. The host is to store
 * `carried` with the result.
 */
export async function compress(
  runtime: Runtime,
  session: Session,
  raw: unknown,
  permit: () => Promise<void>,
): Promise<{ text: string; carried: Carried }> {
  const args = readCompressArguments(raw)
  // Outside the queue, since the user may take their time.
  await permit()
  return session.run(async () => {
    await open(runtime, session)
    const history = await loadHistory(runtime, session).catch(() => undefined)
    const snapshot = takeSnapshot(runtime, session, await inputForCall(runtime, session, history?.all))
    if (snapshot.off)
      throw new Error("The user has turned pruning off. Do not call compress again; carry on with the task.")
    if (snapshot.manual && !wasRequested(snapshot.conversation)) {
      throw new Error("The user has turned compression to manual. Do not call compress again; carry on with the task.")
    }
    const call = randomUUID()
    const { stayed, ...planned } = planCompress(snapshot, args)
    const plan = { ...planned, blocks: planned.blocks.map((block) => ({ ...block, call })) }
    await commitBatch(runtime, session, snapshot, { plan, cause: "compress", reason: "the model called compress" })
    const carried = carry(call, session.ledger, portableKeys(history?.all ?? []))
    const made = carried.blocks.map(({ id }) => blockRef(id)).join(", ")
    const freed = formatTokens(toProviderTokens(snapshot.calibration, plan.freed))
    const kept = stayed.length ? ` Still in view: ${stayed.join("; ")}.` : ""
    return { text: `Compressed into ${made}, freeing ${freed} tokens.${kept} Carry on.`, carried }
  })
}

async function inputForCall(runtime: Runtime, session: Session, history?: Conversation): Promise<RequestInput> {
  const { seen } = session
  if (!seen) return loadStoredInput(runtime, session)
  if (seen.conversation.at(-1)?.role !== "user") return seen
  // Another plugin may have appended this message for one request. A block that ended on it would look undone.
  const isStored = existsIn(history ?? seen.conversation)
  return { ...seen, conversation: seen.conversation.filter(({ key }) => isStored(key)) }
}

/** `/dcp compress` allows one compression, in the turn that it starts. */
function wasRequested(conversation: Conversation): boolean {
  const turn = currentTurn(conversation)
  const used = turn.some(({ calls }) => calls.some(isCompression))
  return !used && turn.some((message) => userWords({ message }).includes(COMPRESS_REQUEST))
}
