// Adds one request's entries to the ledger.

import { type Message, sharedLength } from "../conversation/message.ts"
import { withMediaSizes } from "../cost/media-sizes.ts"
import { priceRequest } from "../cost/savings.ts"
import { hasPruned, isUnsent, refFor } from "../ledger/ledger.ts"
import { pinToRelease } from "../policy/emergency/floor.ts"
import { dueNudge } from "../policy/nudge.ts"
import { shouldSendWhole } from "../policy/off.ts"
import { staleReasoning } from "../policy/reasoning.ts"
import { findRefetches, neededRefetch } from "../policy/retention/refetch.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { COMPRESS, nudgeText, promptsFor, type ToolSpec } from "../prompts.ts"
import { listSome } from "../text/format.ts"
import { keepUnderMediaCaps, runDueBatch } from "./batches.ts"
import { renewCopies } from "./carry.ts"
import { changeFrame, noteTools, tokensLeftOut } from "./frame.ts"
import { assignRefs } from "./history.ts"
import { warnOnce } from "./notices.ts"
import { mayCompress, type Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { type RequestInput, snapshotGetter, usageOfLastRequest } from "./snapshot.ts"
import { publishSoon } from "./status.ts"
import { prepareSummary } from "./summarize.ts"

/** Whether the host's permissions let this request offer one of our tools. */
export type Offers = (tool: ToolSpec["name"]) => Promise<boolean>

/** If it stops short, what it had written still stands. */
export async function decide(
  runtime: Runtime,
  session: Session,
  input: RequestInput,
  offers: Offers,
  signal: AbortSignal,
): Promise<void> {
  const { frame } = input
  const conversation = withMediaSizes(input.conversation, input.model)
  const now = runtime.now()
  const sent = sharedLength(session.lastGood?.conversation ?? [], conversation)
  const fresh = conversation.slice(sent).filter((message) => isUnsent(session.ledger, message))
  const usage = usageOfLastRequest(session, fresh)
  assignRefs(session, fresh)
  noteTools(session, session.ledger.mcp.hidden)
  const current = snapshotGetter(runtime, session, { ...input, conversation, usage })

  followOffSwitch(session, current())
  changeFrame(runtime, session, current, now)
  if (!current().off) {
    noteRefetches(runtime, session, current, fresh)
    renewCopies(runtime, session, current())
    await keepUnderMediaCaps(runtime, session, current)
    releasePinsThatFillWindow(runtime, session, current)
    await runDueBatch(runtime, session, current, now, signal)
    renewCopies(runtime, session, current())
    // What a batch has broken already, a change to the frame need not pay for.
    if (session.ledger.rewritten.size) changeFrame(runtime, session, current, now)
    await nudge(runtime, session, current(), offers, fresh)
  }
  dropStaleReasoning(session, current())

  const snapshot = current()
  const refetched = neededRefetch(snapshot)?.tokens
  session.journal.append({
    type: "request",
    request: priceRequest(snapshot, {
      now,
      frame,
      ownFrame: runtime.ownFrame - tokensLeftOut(session),
      usage,
      refetched,
    }),
  })
  session.lastGood = snapshot
  prepareSummary(runtime, session, snapshot)
  publishSoon(runtime, session, snapshot)
}

function releasePinsThatFillWindow(runtime: Runtime, session: Session, current: () => Snapshot): void {
  const names: string[] = []
  for (let entry = pinToRelease(current()); entry; entry = pinToRelease(current())) {
    names.push(entry.name)
    session.journal.append(entry.release)
    renewCopies(runtime, session, current())
  }
  const text = `pins were filling the model's window, so these are no longer pinned: ${listSome(names, 8)}.`
  if (names.length) warnOnce(runtime, session, `unpinned:${session.ledger.requestCount}`, text)
}

export function followOffSwitch({ journal }: Session, snapshot: Snapshot): void {
  const whole = shouldSendWhole(snapshot)
  if (whole !== snapshot.ledger.decisions.whole) journal.append({ type: "whole", whole })
}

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
  offers: Offers,
  fresh: readonly Message[],
): Promise<void> {
  // Only on a message's first send: afterwards it is part of a cached prefix.
  const due = fresh.at(-1) === snapshot.conversation.at(-1) ? dueNudge(snapshot) : undefined
  if (!due || !mayCompress(runtime, session) || !(await offers(COMPRESS).catch(() => false))) return
  session.journal.append({
    type: "nudge",
    message: due.message.key,
    text: nudgeText(promptsFor(snapshot.config, runtime.overrides)[due.kind], due.targets),
  })
  runtime.log(session.id, "nudge", { reason: due.kind, requestTokens: snapshot.requestTokens })
}
