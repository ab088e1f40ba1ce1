// /dcp handoff: a fresh session that can carry on this one's work.

import { handoffText } from "../conversation/handoff.ts"
import { type EstimatedTokens, estimateTokens } from "../conversation/tokens.ts"
import { requestSize } from "../cost/calibration.ts"
import type { PreparedSummary } from "../ledger/entries.ts"
import { handoffParts, handoffSummaryBudget } from "../policy/handoff/compose.ts"
import { namesCalled } from "../policy/mcp.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { SUMMARY_SIZE } from "../policy/tuning.ts"
import { handoffInstructions } from "../prompts.ts"
import type { Handoff } from "../protocol.ts"
import { originOf } from "../recall/listed-session.ts"
import { MemoryStore } from "../replay/memory-store.ts"
import { checkFiles } from "../session/carry.ts"
import { listProject, projectOf, sessionTagged } from "../session/other-sessions.ts"
import type { Runtime } from "../session/runtime.ts"
import { Session } from "../session/session.ts"
import { writeSummary } from "../session/summarize.ts"
import { TIMEOUT_MS, withTimeout } from "../session/timeouts.ts"
import { oneLine } from "../text/clip.ts"
import { errorMessage, formatTokens } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import { inContext } from "./command.ts"

type Summary = Pick<PreparedSummary, "text" | "origin">

const TITLE_LENGTH = 60
const LONGEST_GOAL = 4000
const USAGE =
  "Say what the new session is to do, as in /dcp handoff finish the migration. It opens as a draft, and starts no turn."

/** Throws an error that is an answer for the user. */
export async function handOff(runtime: Runtime, session: Session, goal: string): Promise<Handoff> {
  if (/^(|--?\w*|help)$/i.test(goal.trim())) throw new Error(USAGE)
  if (goal.length > LONGEST_GOAL)
    throw new Error(
      `A goal takes ${LONGEST_GOAL} characters at most, and that has ${goal.length}. Add the rest to the draft.`,
    )
  return inContext(runtime, session, { writes: false }, async ({ history, snapshot: current }) => {
    if (!history.length) throw new Error("This session has nothing to hand off yet.")
    const snapshot = current()
    const { ledger, calibration, requestTokens } = snapshot
    const origin = originOf(sessionTagged(session.id, await listProject(runtime)), history.at(-1)?.time)
    // Its cost is the new session's, which does not exist yet.
    const drafting = new Session(session.id, new MemoryStore())

    const introduction =
      `Handed off from ${origin}. This is a record, not a new request; its refs are in the order of time, and the later ` +
      "overrules the earlier. dcp_recall opens and searches that session. Read a file again before you change it."
    const disk = checkFiles(runtime, snapshot)
    const draftWith = (summary: Summary): string =>
      handoffText(goal, introduction, handoffParts(snapshot, disk, { sessionID: session.id, goal }, summary))
    // The summary gets no more than leaves the draft smaller than the session that it replaces.
    const room = snapshot.viewTokens - estimateTokens(draftWith({ text: "", origin: "summarizer" }))
    const budget = Math.min(handoffSummaryBudget(snapshot), Math.max(room, SUMMARY_SIZE.leastTokens))
    const summary = await summarize(runtime, drafting, snapshot, goal, budget)
    const text = draftWith(summary)

    // The session is made last, so that a handoff that is stopped half way leaves none behind.
    const project = projectOf(runtime)
    const id = await withTimeout(
      TIMEOUT_MS.history,
      project.create(session.id, `Handoff: ${oneLine(goal, TITLE_LENGTH)}`),
    )
    try {
      const { journal } = runtime.sessions.get(id)
      for (const pattern of ledger.pinnedFiles) journal.append({ type: "pinFile", pattern, pinned: true })
      const called = new Set(namesCalled(history))
      const inUse = session.hostTools?.mcp.flatMap(({ name }) => (called.has(name) ? name : [])) ?? []
      const loaded = distinct([...ledger.mcp.loaded.keys(), ...inUse])
      if (ledger.mcp.onDemand) journal.append({ type: "tools", loaded, starts: true })
      const { spentUsd: usd, saved } = drafting.ledger
      if (saved.tokens) journal.append({ type: "spend", usd, tokens: -saved.tokens })
      journal.append({ type: "handoff", from: [...ledger.handedFrom, session.id] })
      const messageID = await withTimeout(TIMEOUT_MS.history, project.post(id, text))
      const sizes = `${formatTokens(requestSize(calibration, estimateTokens(text)))} in place of ${formatTokens(requestTokens)}`
      const unwritten = summary.origin === "extract" ? " No model wrote a summary for it." : ""
      const report = `Handed off: ${sizes} tokens.${unwritten} The new session is ${id}, and waits for your prompt.`
      return { from: session.id, sessionID: id, messageID, text, report }
    } catch (error) {
      await withTimeout(TIMEOUT_MS.lookup, project.remove(id)).catch(() => undefined)
      throw new Error(`The handoff failed: ${errorMessage(error)}`)
    }
  })
}

function summarize(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  goal: string,
  budget: EstimatedTokens,
): Promise<Summary> {
  if (snapshot.config.summarizer.enabled)
    runtime.host
      .notify(session.id, { text: "DCP: writing the handoff…", level: "info" }, "toast")
      .catch(() => undefined)
  const prompts = { ...runtime.prompts, summarizer: handoffInstructions(runtime.prompts, goal) }
  const request = { items: [...snapshot.view], tokens: snapshot.viewTokens, budget }
  // The user has asked, so a cooldown after the old session's own summaries does not hold.
  const rested = { ...snapshot, ledger: { ...snapshot.ledger, emergencies: [] } }
  return writeSummary({ ...runtime, prompts }, session, rested, request, session.signal)
}
