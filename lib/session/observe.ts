// Builds the scene that a request, a tool or a command decides on.
import { type Conversation, isStep } from "../conversation/message.ts"
import { refNumber } from "../ledger/ledger.ts"
import { render } from "../pipeline/render.ts"
import { calibrate, type Frame } from "../policy/gauge.ts"
import { type Model, unknownModel } from "../policy/model.ts"
import { type Scene, sceneOf } from "../policy/scene.ts"
import { PATIENCE_MS, within } from "./host.ts"
import { historyOf } from "./open.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

/** opencode's own prompt and tools, until they have been seen. */
const USUAL_FRAME: Frame = { tokens: 8000, seen: "none" }

export function frameOf({ seen, ledger }: Session): Frame {
  const tokens = ledger.requests.findLast(({ frame }) => frame !== undefined)?.frame
  return seen?.frame ?? (tokens === undefined ? USUAL_FRAME : { tokens, seen: "part" })
}

export async function modelOf({ host }: Runtime, { seen }: Session, name: string): Promise<Model> {
  if (seen?.model.name === name && seen.model.window) return seen.model
  return within(PATIENCE_MS.lookup, host.model(name)).catch(() => unknownModel(name))
}

export interface Subject {
  conversation: Conversation
  model: Model
  frame: Frame
  /** The provider's count of the last request, which the ledger gets only with the next. */
  latestCount?: number
}

export function observe({ config, stages }: Runtime, { ledger }: Session, subject: Subject): Scene {
  const { conversation, model, frame, latestCount } = subject
  const gauge = calibrate(ledger.requests, latestCount, model.name, frame)
  return sceneOf(render(conversation, ledger, { stages }), config, model, gauge)
}

/** Gives the scene by the ledger as it then is, and renders again only if that has changed. */
export function observer(runtime: Runtime, session: Session, subject: Subject): () => Scene {
  let scene: Scene | undefined
  return () => {
    if (scene?.ledger !== session.ledger) scene = observe(runtime, session, subject)
    return scene
  }
}

/** The session as the host has it stored, for when no request is under way. */
export async function storedSubject(runtime: Runtime, session: Session): Promise<Subject & { all: Conversation }> {
  const [{ all, current }, info] = await Promise.all([
    historyOf(runtime, session),
    within(PATIENCE_MS.lookup, runtime.host.info(session.id)).catch(() => undefined),
  ])
  const model = await modelOf(runtime, session, info?.model ?? session.ledger.requests.at(-1)?.model ?? "")
  return {
    all,
    conversation: current,
    model,
    frame: frameOf(session),
    latestCount: countOfLastRequest(session, current),
  }
}

/** The last request's reply is the one step that has no ref yet. Any other count is of some other request. */
export function countOfLastRequest({ ledger }: Session, conversation: Conversation): number | undefined {
  const steps = conversation.filter((message) => isStep(message) && refNumber(ledger, message) === undefined)
  const reply = steps.length === 1 ? steps[0]?.reply : undefined
  return reply && reply.model === ledger.requests.at(-1)?.model ? reply.input : undefined
}
