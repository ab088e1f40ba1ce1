// The two ways that a list of messages goes to a model. Neither ever rejects.
import type { Conversation, Message } from "../conversation/message.ts"
import { fallback } from "../pipeline/fallback.ts"
import { render } from "../pipeline/render.ts"
import type { Exists } from "../pipeline/sync.ts"
import type { View } from "../pipeline/view.ts"
import { account } from "../policy/account.ts"
import type { Frame } from "../policy/gauge.ts"
import { dueNudge } from "../policy/nudge.ts"
import type { Scene } from "../policy/scene.ts"
import { nudgeText } from "../summary/prompts.ts"
import { causeOf } from "../text/format.ts"
import { govern } from "./govern.ts"
import { greet, warnOnce } from "./notices.ts"
import { countOfLastRequest, frameOf, modelOf, observer, type Subject } from "./observe.ts"
import { nameMessages, open } from "./open.ts"
import { mayCompress, type Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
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
    greet(runtime, session.id)
    try {
      await decide(runtime, session, request, signal)
    } catch (error) {
      if (!signal.aborted) reportFault(runtime, session, error)
    }
    return viewOf(runtime, session, conversation)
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
    return viewOf(runtime, session, head, exists)
  })
}

/** Adds this request's entries to the ledger. If it stops short, what it had written still stands. */
async function decide(runtime: Runtime, session: Session, request: Request, signal: AbortSignal): Promise<void> {
  const { conversation } = request
  const [model] = await Promise.all([modelOf(runtime, session, request.model), open(runtime, session)])
  const frame = request.frame ?? frameOf(session)
  session.seen = { conversation, model, frame }
  if (session.journal.newer || session.deleted) return

  const now = Date.now()
  const subject: Subject = { ...session.seen, latestCount: countOfLastRequest(session, conversation) }
  const fresh = nameMessages(session, conversation)
  const current = observer(runtime, session, subject)

  await govern(runtime, session, current(), now, signal)
  await nudge(runtime, session, current(), request, fresh)
  const scene = current()
  const circumstances = { now, frame, ownFrame: runtime.ownFrame, previousCount: subject.latestCount }
  session.journal.append({ type: "request", request: account(scene, circumstances) })
  session.lastGood = scene
  publishSoon(runtime, session, scene)
}

async function nudge(
  runtime: Runtime,
  session: Session,
  scene: Scene,
  request: Request,
  fresh: readonly Message[],
): Promise<void> {
  // Only on a message's first send: afterwards it is part of a cached prefix.
  const due = fresh.at(-1) === scene.conversation.at(-1) ? dueNudge(scene) : undefined
  if (!due || !mayCompress(runtime, session) || !(await request.offersCompress().catch(() => false))) return
  session.journal.append({
    type: "nudge",
    message: due.message.key,
    text: nudgeText(runtime.prompts[due.kind], due.targets),
  })
  runtime.log(session.id, "nudge", { reason: due.kind, pressure: scene.pressure })
}

function viewOf(runtime: Runtime, session: Session, conversation: Conversation, exists?: Exists): View {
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
  warnOnce(runtime, session, "fault", `pruning is paused: ${causeOf(error)}. See /dcp doctor.`)
}
