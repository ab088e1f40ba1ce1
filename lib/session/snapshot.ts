// Builds the snapshot that a request, a tool or a command decides on.

import { configFor } from "../config/scopes.ts"
import { type Conversation, isStep, type Usage } from "../conversation/message.ts"
import { calibrate, type Frame } from "../cost/calibration.ts"
import { withMediaSizes } from "../cost/media-sizes.ts"
import { type Model, unknownModel, unwarmed } from "../cost/model.ts"
import { isUnsent } from "../ledger/ledger.ts"
import type { Earlier } from "../pipeline/copies.ts"
import { render } from "../pipeline/render.ts"
import type { Exists } from "../pipeline/sync.ts"
import { createSnapshot, type Snapshot } from "../policy/snapshot.ts"
import { findEarlier, loadHistory } from "./history.ts"
import type { History } from "./host.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

/** opencode's own prompt and tools, until they have been seen. */
const USUAL_FRAME: Frame = { tokens: 8000, seen: "none" }

export function currentFrame({ seen, ledger }: Session): Frame {
  const tokens = ledger.requests.findLast(({ frame }) => frame !== undefined)?.frame
  return seen?.frame ?? (tokens === undefined ? USUAL_FRAME : { tokens, seen: "part" })
}

export async function loadModel({ host }: Runtime, { seen }: Session, name: string): Promise<Model> {
  if (seen?.model.name === name && seen.model.window) return seen.model
  return withTimeout(TIMEOUT_MS.lookup, host.model(name)).catch(() => unknownModel(name))
}

export interface RequestInput {
  conversation: Conversation
  model: Model
  agent?: string
  frame: Frame
  /** The provider's count of the last request, which the ledger gets only with the next. */
  usage?: Usage
  /** Given when the conversation is only a part of the session. */
  exists?: Exists
  canRecall: boolean
  earlier?: Earlier
}

export function takeSnapshot(
  { config, workspace, stages }: Runtime,
  { ledger, lastGood, info }: Session,
  subject: RequestInput,
): Snapshot {
  const { agent, frame, usage, exists, canRecall, earlier } = subject
  const model = info?.subagent ? unwarmed(subject.model) : subject.model
  const conversation = withMediaSizes(subject.conversation, model)
  const calibration = calibrate(ledger.requests, usage?.input, model.name, frame, ledger.mcp.tokens)
  return createSnapshot(render(conversation, ledger, { stages, exists, earlier, previous: lastGood }), {
    config: configFor(config, { model: model.name, agent }),
    workspace,
    model,
    calibration,
    canRecall,
  })
}

/** Gives the snapshot by the ledger as it then is, and renders again only if that has changed. */
export function snapshotGetter(runtime: Runtime, session: Session, subject: RequestInput): () => Snapshot {
  let snapshot: Snapshot | undefined
  return () => {
    if (snapshot?.ledger !== session.ledger) snapshot = takeSnapshot(runtime, session, subject)
    return snapshot
  }
}

/** The session as the host has it stored, for when no request is under way. */
export async function loadStoredInput(
  runtime: Runtime,
  session: Session,
): Promise<RequestInput & Pick<History, "all" | "isUndoPending">> {
  const [{ all, current, isUndoPending }, info] = await Promise.all([
    loadHistory(runtime, session),
    withTimeout(TIMEOUT_MS.lookup, runtime.host.info(session.id)).catch(() => undefined),
  ])
  const model = await loadModel(runtime, session, info?.model ?? session.ledger.requests.at(-1)?.model ?? "")
  return {
    all,
    isUndoPending,
    conversation: current,
    earlier: findEarlier(all, current),
    model,
    agent: info?.agent ?? session.seen?.agent,
    frame: currentFrame(session),
    usage: usageOfLastRequest(session, current),
    canRecall: session.seen?.canRecall ?? true,
  }
}

/**
 * The provider's count of the last request, whose reply is the one step that has not been sent
 * yet. If there are several, some request went out without us, and we cannot tell which count is whose.
 */
export function usageOfLastRequest({ ledger }: Session, conversation: Conversation): Usage | undefined {
  const steps = conversation.filter((message) => isStep(message) && isUnsent(ledger, message))
  const reply = steps.length === 1 ? steps[0]?.reply : undefined
  return reply && reply.model === ledger.requests.at(-1)?.model ? reply : undefined
}
