// One of the session's own requests, from the host's list to the view that goes out. It never rejects.

import type { Conversation } from "../conversation/message.ts"
import type { Frame } from "../cost/calibration.ts"
import { fallback } from "../pipeline/fallback.ts"
import { render } from "../pipeline/render.ts"
import type { Exists } from "../pipeline/sync.ts"
import type { View } from "../pipeline/view.ts"
import { RECALL } from "../prompts.ts"
import { errorMessage } from "../text/format.ts"
import { decide, type Offers } from "./decide.ts"
import { earlierFor, identifyList, loadEarlier } from "./history.ts"
import { warnAboutSetup, warnOnce } from "./notices.ts"
import { open } from "./open.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { currentFrame, loadModel } from "./snapshot.ts"

export interface Request {
  conversation: Conversation
  /** "provider/model". */
  model: string
  agent?: string
  frame?: Frame
  offers: Offers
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
        earlier: await loadEarlier(runtime, session, conversation),
        frame: request.frame ?? currentFrame(session),
      }
      if (!session.journal.newer && !session.deleted)
        await decide(runtime, session, session.seen, request.offers, signal)
    } catch (error) {
      if (!signal.aborted) reportFault(runtime, session, error)
    }
    return buildView(runtime, session, conversation)
  })
}

export function buildView(runtime: Runtime, session: Session, conversation: Conversation, exists?: Exists): View {
  const { lastGood, ledger } = session
  if (lastGood?.conversation === conversation && lastGood.ledger.decisions === ledger.decisions) return lastGood.view
  try {
    return render(conversation, ledger, { exists, earlier: earlierFor(session, conversation), stages: runtime.stages })
      .view
  } catch (error) {
    reportFault(runtime, session, error)
    return fallback(conversation, ledger, lastGood, exists)
  }
}

export function reportFault(runtime: Runtime, session: Session, error: unknown): void {
  warnOnce(runtime, session, "fault", `pruning is paused: ${errorMessage(error)}. See /dcp doctor.`)
}
