// One of the session's own requests, from the host's list to the view that goes out. It never rejects.

import type { Conversation, Message } from "../conversation/message.ts"
import type { Frame } from "../cost/calibration.ts"
import { coldCause } from "../cost/forecast.ts"
import { priceRequest } from "../cost/savings.ts"
import { hasPruned, isUnsent, refFor } from "../ledger/ledger.ts"
import { fallback } from "../pipeline/fallback.ts"
import { render } from "../pipeline/render.ts"
import type { Exists } from "../pipeline/sync.ts"
import type { View } from "../pipeline/view.ts"
import { dueNudge } from "../policy/nudge.ts"
import { shouldSendWhole } from "../policy/off.ts"
import { staleReasoning } from "../policy/reasoning.ts"
import { stalePins } from "../policy/retention/pinned-files.ts"
import { findRefetches, refetchBeforeEdit } from "../policy/retention/refetch.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { COMPRESS, nudgeText, promptsFor, RECALL, type ToolSpec } from "../prompts.ts"
import { errorMessage } from "../text/format.ts"
import { keepUnderByteCap, runDueBatch } from "./batches.ts"
import { assignRefs, identifyList } from "./history.ts"
import { warnAboutSetup, warnOnce } from "./notices.ts"
import { open } from "./open.ts"
import { mayCompress, type Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { currentFrame, loadModel, type RequestInput, snapshotGetter, usageOfLastRequest } from "./snapshot.ts"
import { publishSoon } from "./status.ts"
import { prepareSummary } from "./summarize.ts"

export interface Request {
  conversation: Conversation
  /** "provider/model". */
  model: string
  agent?: string
  frame?: Frame
  /** Whether the host's permissions let this request offer one of our tools. */
  offers(tool: ToolSpec["name"]): Promise<boolean>
}

export function viewForRequest(runtime: Runtime, session: Session, request: Request): Promise<View> {
  return session.run(async () => {
    const { signal } = session
    let { conversation } = request
    runtime.reloadSettings()
    warnAboutSetup(runtime, session.id)
    try {
      const [model, canRecall] = await Promise.all([
        loadModel(runtime, session, request.model),
        request.offers(RECALL).catch(() => true),
        open(runtime, session),
      ])
      conversation = await identifyList(runtime, session, conversation)
      session.seen = {
        conversation,
        model,
        agent: request.agent,
        canRecall,
        frame: request.frame ?? currentFrame(session),
      }
      if (!session.journal.newer && !session.deleted) await decide(runtime, session, session.seen, request, signal)
    } catch (error) {
      if (!signal.aborted) reportFault(runtime, session, error)
    }
    return buildView(runtime, session, conversation)
  })
}

/** Adds this request's entries to the ledger. If it stops short, what it had written still stands. */
async function decide(
  runtime: Runtime,
  session: Session,
  input: RequestInput,
  request: Request,
  signal: AbortSignal,
): Promise<void> {
  const { conversation, frame } = input
  const now = runtime.now()
  const fresh = conversation.filter((message) => isUnsent(session.ledger, message))
  const usage = usageOfLastRequest(session, fresh)
  assignRefs(session, fresh)
  const current = snapshotGetter(runtime, session, { ...input, usage })

  followOffSwitch(session, current())
  if (!current().off) {
    noteRefetches(runtime, session, current, fresh)
    await keepUnderByteCap(runtime, session, current())
    await runDueBatch(runtime, session, current(), now, signal)
    releaseStalePins(session, current(), now)
    await nudge(runtime, session, current(), request, fresh)
  }
  renewSystemText(runtime, session, current(), now)
  dropStaleReasoning(session, current())

  const snapshot = current()
  const refetched = refetchBeforeEdit(snapshot)?.tokens
  session.journal.append({
    type: "request",
    request: priceRequest(snapshot, { now, frame, ownFrame: runtime.ownFrame, usage, refetched }),
  })
  session.lastGood = snapshot
  prepareSummary(runtime, session, snapshot)
  publishSoon(runtime, session, snapshot)
}

export function followOffSwitch({ journal }: Session, snapshot: Snapshot): void {
  const whole = shouldSendWhole(snapshot)
  if (whole !== snapshot.ledger.decisions.whole) journal.append({ type: "whole", whole })
}

/** For changes that can wait until the cache is lost anyway. */
const isCacheLost = (snapshot: Snapshot, now: number): boolean =>
  snapshot.ledger.rewritten.size > 0 || coldCause(snapshot, now) !== undefined

function releaseStalePins({ journal }: Session, snapshot: Snapshot, now: number): void {
  if (!snapshot.ledger.pinsForFiles.size || !isCacheLost(snapshot, now)) return
  for (const message of stalePins(snapshot)) journal.append({ type: "pin", message, pinned: false })
}

function renewSystemText({ prompts }: Runtime, { journal }: Session, snapshot: Snapshot, now: number): void {
  const { systemText, decisions } = snapshot.ledger
  if (decisions.whole || prompts.system === systemText) return
  if (systemText === undefined || isCacheLost(snapshot, now)) journal.append({ type: "system", text: prompts.system })
}

/** What we add to the system prompt of the request that has just been decided. */
export const systemText = ({ prompts }: Runtime, { ledger }: Session): string | undefined =>
  ledger.decisions.whole ? undefined : (ledger.systemText ?? prompts.system)

export function dropStaleReasoning({ journal }: Session, snapshot: Snapshot): void {
  const messages = staleReasoning(snapshot).map(({ key }) => key)
  if (messages.length) journal.append({ type: "reasoning", messages })
}

function noteRefetches({ log }: Runtime, session: Session, current: () => Snapshot, fresh: readonly Message[]): void {
  const step = fresh.findLast(({ calls }) => calls.length > 0)
  const calls = step && hasPruned(session.ledger) ? findRefetches(current(), step) : []
  if (!step || !calls.length) return
  session.journal.append({ type: "refetch", message: step.key, calls })
  log(session.id, "fetched back", { ref: refFor(session.ledger, step), calls })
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
  if (!due || !mayCompress(runtime, session) || !(await request.offers(COMPRESS).catch(() => false))) return
  session.journal.append({
    type: "nudge",
    message: due.message.key,
    text: nudgeText(promptsFor(snapshot.config, runtime.overrides)[due.kind], due.targets),
  })
  runtime.log(session.id, "nudge", { reason: due.kind, requestTokens: snapshot.requestTokens })
}

export function buildView(runtime: Runtime, session: Session, conversation: Conversation, exists?: Exists): View {
  const { lastGood, ledger } = session
  if (lastGood?.conversation === conversation && lastGood.ledger.decisions === ledger.decisions) return lastGood.view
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
