// The two ways that a list of messages goes to a model. Neither ever rejects.

import type { Conversation, Message } from "../conversation/message.ts"
import type { Frame } from "../cost/calibration.ts"
import { priceRequest } from "../cost/savings.ts"
import { fallback } from "../pipeline/fallback.ts"
import { render } from "../pipeline/render.ts"
import type { Exists } from "../pipeline/sync.ts"
import type { View } from "../pipeline/view.ts"
import { dueNudge } from "../policy/nudge.ts"
import { refetchBeforeEdit } from "../policy/retention/working-set.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { nudgeText } from "../prompts.ts"
import { errorMessage } from "../text/format.ts"
import { runDueBatch } from "./batches.ts"
import { warnAboutSetup, warnOnce } from "./notices.ts"
import { assignRefs, open } from "./open.ts"
import { mayCompress, type Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { countOfLastRequest, currentFrame, loadModel, type RequestInput, snapshotGetter } from "./snapshot.ts"
import { publishSoon } from "./status.ts"

export interface Request {
  conversation: Conversation
  /** "provider/model". */
  model: string
  frame?: Frame
  /** Whether the host's permissions let this request offer the `compress` tool. Asked only when a nudge is due. */
  offersCompress(): Promise<boolean>
}

export function viewForRequest(runtime: Runtime, session: Session, request: Request): Promise<View> {
  return session.run(async () => {
    const { conversation } = request
    const { signal } = session
    warnAboutSetup(runtime, session.id)
    try {
      await decide(runtime, session, request, signal)
    } catch (error) {
      if (!signal.aborted) reportFault(runtime, session, error)
    }
    return buildView(runtime, session, conversation)
  })
}

/** For the host's own summariser and the like. Nothing is decided here, since the list may be partial. */
export function viewForSideRequest(
  runtime: Runtime,
  session: Session,
  head: Conversation,
  exists?: Exists,
): Promise<View> {
  return session.run(async () => {
    await open(runtime, session).catch((error: unknown) => reportFault(runtime, session, error))
    return buildView(runtime, session, head, exists)
  })
}

/** Adds this request's entries to the ledger. If it stops short, what it had written still stands. */
async function decide(runtime: Runtime, session: Session, request: Request, signal: AbortSignal): Promise<void> {
  const { conversation } = request
  const [model] = await Promise.all([loadModel(runtime, session, request.model), open(runtime, session)])
  const frame = request.frame ?? currentFrame(session)
  session.seen = { conversation, model, frame }
  if (session.journal.newer || session.deleted) return

  const now = runtime.now()
  const subject: RequestInput = { ...session.seen, latestCount: countOfLastRequest(session, conversation) }
  const fresh = assignRefs(session, conversation)
  const current = snapshotGetter(runtime, session, subject)

  await runDueBatch(runtime, session, current(), now, signal)
  await nudge(runtime, session, current(), request, fresh)
  const snapshot = current()
  const refetched = refetchBeforeEdit(snapshot)?.tokens
  const circumstances = { now, frame, ownFrame: runtime.ownFrame, previousCount: subject.latestCount, refetched }
  session.journal.append({ type: "request", request: priceRequest(snapshot, circumstances) })
  session.lastGood = snapshot
  publishSoon(runtime, session, snapshot)
}

async function nudge(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  request: Request,
  fresh: readonly Message[],
): Promise<void> {
  // Only on a message's first send: afterwards it is part of a cached prefix.
  const due = fresh.at(-1) === snapshot.conversation.at(-1) ? dueNudge(snapshot) : undefined
  if (!due || !mayCompress(runtime, session) || !(await request.offersCompress().catch(() => false))) return
  session.journal.append({
    type: "nudge",
    message: due.message.key,
    text: nudgeText(runtime.prompts[due.kind], due.targets),
  })
  runtime.log(session.id, "nudge", { reason: due.kind, requestTokens: snapshot.requestTokens })
}

function buildView(runtime: Runtime, session: Session, conversation: Conversation, exists?: Exists): View {
  const { lastGood, ledger } = session
  if (lastGood?.conversation === conversation && lastGood.ledger.revision === ledger.revision) return lastGood.view
  try {
    return render(conversation, ledger, { exists, stages: runtime.stages }).view
  } catch (error) {
    reportFault(runtime, session, error)
    return fallback(conversation, ledger, lastGood, exists)
  }
}

export function reportFault(runtime: Runtime, session: Session, error: unknown): void {
  warnOnce(runtime, session, "fault", `pruning is paused: ${errorMessage(error)}. See /dcp doctor.`)
}
