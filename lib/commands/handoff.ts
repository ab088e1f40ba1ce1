// /dcp handoff: a fresh session that can carry on this one's work. This one is only read.

import { messageRef } from "../conversation/refs.ts"
import { refIn } from "../conversation/session-refs.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { requestSize } from "../cost/calibration.ts"
import { handoffBudget, handoffParts } from "../policy/handoff/compose.ts"
import { oldText } from "../policy/handoff/text.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { handoffInstructions } from "../prompts.ts"
import type { Handoff } from "../protocol.ts"
import { originOf } from "../recall/other-hits.ts"
import { listProject, projectOf, sessionTagged } from "../session/other-sessions.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { writeSummary } from "../session/summarize.ts"
import { TIMEOUT_MS, withTimeout } from "../session/timeouts.ts"
import { oneLine } from "../text/clip.ts"
import { errorMessage, formatTokens } from "../text/format.ts"
import { type CommandContext, inContext } from "./command.ts"

const TITLE_LENGTH = 60

/** Throws an error that is an answer for the user. */
export function handOff(runtime: Runtime, session: Session, goal: string): Promise<Handoff> {
  return inContext(runtime, session, { writes: false }, async (context) => {
    if (!goal.trim()) throw new Error("Say what the new session is to do, as in /dcp handoff finish the migration.")
    if (!context.history.length) throw new Error("This session has nothing to hand off yet.")
    const origin = originOf(sessionTagged(session.id, await listProject(runtime)), context.history.at(-1)?.time)
    const title = `Handoff: ${oneLine(goal, TITLE_LENGTH)}`
    const id = await withTimeout(TIMEOUT_MS.history, projectOf(runtime).create(session.id, title))
    return fill(context, runtime.sessions.get(id), { goal, origin }).catch((error: unknown) => {
      throw new Error(`The handoff failed, and left the new session ${id} empty: ${errorMessage(error)}`)
    })
  })
}

async function fill(
  { runtime, session, snapshot: current }: CommandContext,
  fresh: Session,
  { goal, origin }: { goal: string; origin: string },
): Promise<Handoff> {
  const snapshot = current()
  const { ledger, calibration, requestTokens } = snapshot
  for (const pattern of ledger.pinnedFiles) fresh.journal.append({ type: "pinFile", pattern, pinned: true })
  if (ledger.mcp.onDemand) fresh.journal.append({ type: "tools", loaded: [...ledger.mcp.loaded], usd: 0, starts: true })
  await fresh.journal.commit({ type: "handoff", from: [...ledger.handedFrom, session.id] })

  if (snapshot.config.summarizer.enabled)
    runtime.host
      .notify(session.id, { text: "DCP: writing the handoff…", level: "info" }, "toast")
      .catch(() => undefined)
  const summary = await fresh.run(() => summarize(runtime, fresh, snapshot, goal))
  const ref = (number: number): string => refIn(session.id, messageRef(number))
  const introduction =
    `Handed off from ${origin}. What follows is a record of that session, and not a new request. ` +
    `dcp_recall opens its refs, from ${ref(1)} to ${ref(ledger.nextRef - 1)}. Read a file again before you change it.`
  const text = oldText(goal, introduction, handoffParts(snapshot, session.id, summary))
  const messageID = await withTimeout(TIMEOUT_MS.history, projectOf(runtime).post(fresh.id, text))

  const sizes = `${formatTokens(requestSize(calibration, estimateTokens(text)))} in place of ${formatTokens(requestTokens)}`
  const extract = summary.origin === "extract" ? " It has an extract, since no model wrote a summary." : ""
  const report = `Handed off: ${sizes} tokens.${extract} The new session is ${fresh.id}, and waits for your prompt.`
  return { from: session.id, sessionID: fresh.id, messageID, text, report }
}

/** The call is made in the new session's name, so that its cost is booked there. */
function summarize(
  runtime: Runtime,
  fresh: Session,
  snapshot: Snapshot,
  goal: string,
): ReturnType<typeof writeSummary> {
  const prompts = { ...runtime.prompts, summarizer: handoffInstructions(runtime.prompts, goal) }
  const budget = handoffBudget(snapshot, snapshot.config.summarizer.maxTokens)
  const request = { items: [...snapshot.view], tokens: snapshot.viewTokens, budget }
  // The user has asked, so a cooldown after the old session's own summaries does not hold.
  const rested = { ...snapshot, ledger: { ...snapshot.ledger, emergencies: [] } }
  return writeSummary({ ...runtime, prompts }, fresh, rested, request, fresh.signal)
}
