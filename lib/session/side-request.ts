// A list that the host sends for its own ends, such as a compaction. It gets the ledger as it stands, and never
// rejects.

import type { Conversation } from "../conversation/message.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { fold } from "../ledger/fold.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { render } from "../pipeline/render.ts"
import { type Exists, existsIn } from "../pipeline/sync.ts"
import { cutFromResults, type View } from "../pipeline/view.ts"
import { planSummary } from "../policy/blocks.ts"
import { planEmergency } from "../policy/emergency/plan.ts"
import { addTo, batchEntry } from "../policy/plan.ts"
import { staleReasoning } from "../policy/reasoning.ts"
import { createSnapshot, type Snapshot } from "../policy/snapshot.ts"
import { keepUnderMediaCaps } from "./batches.ts"
import { dropStaleReasoning } from "./decide.ts"
import { identifyList, loadEarlier, loadHistory } from "./history.ts"
import { open } from "./open.ts"
import { buildView, reportFault } from "./request.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { currentFrame, loadModel, snapshotGetter } from "./snapshot.ts"
import { writeSummary } from "./summarize.ts"

export interface SideRequest {
  /** The list is only the head of the session, so what it lacks has not been undone. */
  partial?: boolean
  /** "provider/model" that the list must fit. */
  model?: string
  /** The host cuts each result to this many characters before it sends the list. */
  resultLength?: number
}

export function viewForSideRequest(
  runtime: Runtime,
  session: Session,
  list: Conversation,
  request: SideRequest = {},
): Promise<View> {
  return session.run(async () => {
    await open(runtime, session).catch((error: unknown) => reportFault(runtime, session, error))
    const exists = request.partial ? await existsInHistory(runtime, session) : undefined
    const conversation = await identifyList(runtime, session, list)
    const earlier = await loadEarlier(runtime, session, conversation)
    try {
      if (request.model && !session.journal.newer) {
        const model = await loadModel(runtime, session, request.model)
        const current = snapshotGetter(runtime, session, {
          conversation,
          model,
          agent: session.seen?.agent,
          exists,
          earlier,
          frame: currentFrame(session),
          canRecall: true,
        })
        // A host that cuts the results sends no media.
        if (!request.resultLength && !current().off) await keepUnderMediaCaps(runtime, session, current)
        dropStaleReasoning(session, current())
        if (!fits(current(), request)) return await shrinkToFit(runtime, session, current())
      }
    } catch (error) {
      reportFault(runtime, session, error)
    }
    return buildView(runtime, session, conversation, exists)
  })
}

/** If the history cannot be read, every message is assumed to exist: a leak is worse than an outdated summary. */
async function existsInHistory(runtime: Runtime, session: Session): Promise<Exists> {
  const history = await loadHistory(runtime, session).catch(() => undefined)
  return history ? existsIn(history.all) : () => true
}

function fits(
  { view, requestTokens, calibration, limits }: Snapshot,
  { resultLength = Number.POSITIVE_INFINITY }: SideRequest,
): boolean {
  return requestTokens - toProviderTokens(calibration, cutFromResults(view, resultLength)) < limits.ceiling
}

/** As after a switch to a smaller model. The batch is for this one list, and is not written to the journal. */
async function shrinkToFit(runtime: Runtime, session: Session, given: Snapshot): Promise<View> {
  const { conversation, earlier, coverage } = given
  const snapshotWith = (ledger: Ledger): Snapshot =>
    createSnapshot(render(conversation, ledger, { exists: coverage.exists, earlier }), given)
  // The compaction is about to take what is pinned too.
  const snapshot = snapshotWith({
    ...given.ledger,
    pinnedFiles: new Set(),
    pinnedResults: new Set(),
    decisions: { ...given.ledger.decisions, pins: new Set(), whole: false },
  })
  const emergency = planEmergency(snapshot)
  if (emergency.kind !== "batch") return given.ledger.decisions.whole ? snapshot.view : given.view
  const { plan, summary } = emergency
  if (summary)
    addTo(
      plan,
      planSummary(snapshot, summary.items, await writeSummary(runtime, session, snapshot, summary, session.signal)),
    )
  const shrunk = snapshotWith(fold(snapshot.ledger, [batchEntry(plan, "emergency", runtime.now())]))
  return snapshotWith(
    fold(shrunk.ledger, [{ type: "reasoning", messages: staleReasoning(shrunk).map(({ key }) => key) }]),
  ).view
}
