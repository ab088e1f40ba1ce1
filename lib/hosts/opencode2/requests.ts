// The hooks through which a request passes on its way to the provider.

import type { Conversation } from "../../conversation/message.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import type { Frame } from "../../cost/calibration.ts"
import { identify } from "../../ledger/identity.ts"
import { withoutClosingNote } from "../../pipeline/check.ts"
import type { View } from "../../pipeline/view.ts"
import { COMPRESS, LOAD, RECALL } from "../../prompts.ts"
import { offerText, systemText, toolsLeftOut } from "../../session/frame.ts"
import { loadInfo } from "../../session/open.ts"
import { buildView, reportFault, viewForRequest } from "../../session/request.ts"
import { mayCompress, type Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { viewForSideRequest } from "../../session/side-request.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { splitFrame } from "../reading/frame.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import type { Checkpoint } from "./archive.ts"
import type { BackgroundCompactions } from "./background.ts"
import { hostTailText, withTail } from "./checkpoint.ts"
import { keepOriginals, knownTail, loadRevived, loadTail, trimmer } from "./compaction.ts"
import { readHostTools } from "./mcp.ts"
import { isNative, lacksNativeCheckpoint, withArchivedIDs } from "./native.ts"
import { keepForSummary } from "./prefix.ts"
import { isCheckpoint, isCompacting, onlyReportsAreNew, type Row, readRows } from "./read.ts"
import type { Summarizer } from "./summarizer.ts"
import { readUnstored } from "./unstored.ts"
import { type HookMessage, sendable, write } from "./write.ts"

/** What we use of a hook's event. The typings describe classes, where the host also takes plain objects. */
interface HookEvent {
  sessionID: string
  agent?: string
  model: { providerID: string; id: string; variant?: string }
  system: { type: "text"; text: string }[]
  messages: HookMessage[]
  tools: Record<string, unknown>
}

interface Listed {
  messages: Conversation
  checkpoint?: Checkpoint
}

interface Prepared {
  messages: HookMessage[]
  /** Their view, if this is one of the session's own requests. */
  sent?: View
}

type Purpose = "context" | "compaction" | "generate"

export async function hookRequests(
  context: PluginContext,
  runtime: Runtime,
  summarizer: Summarizer,
  background: BackgroundCompactions,
): Promise<void> {
  /** Applies the ledger as it stands, to the hook's own messages. */
  function withoutRows({ messages }: HookEvent, session: Session, purpose: Purpose): HookMessage[] {
    reportFault(runtime, session, "opencode did not give the session's messages")
    session.journal.refresh()
    const tail = knownTail(session, messages)
    const conversation = withTail(readUnstored(messages, session.ledger, runtime.config.toolActions), tail)
    const view = buildView(runtime, session, identify(conversation, session.ledger))
    return write(messages, conversation, purpose === "context" ? view : withoutClosingNote(view), {
      tail,
      trim: trimmer(session),
    })
  }

  /** The stored messages that the hook's list holds, and the compaction at which they start. */
  async function readListed(event: HookEvent, session: Session, rows: readonly Row[]): Promise<Listed> {
    const latest = rows.find(isCheckpoint)
    await loadInfo(runtime, session).catch(() => undefined)
    const stored = readRows(rows, runtime.config.toolActions, session)
    if (!latest || !isNative(latest) || !lacksNativeCheckpoint(event.messages)) {
      return { messages: listedIn(event, stored), checkpoint: latest }
    }
    const { messages, checkpoint } = await loadRevived(runtime, session, latest)
    event.messages = withArchivedIDs(
      event.messages,
      messages,
      rows.map(({ id }) => id),
    )
    const head = checkpoint && event.messages.find(({ id }) => id === checkpoint.id)
    const metadata = { recent: String(head?.metadata?.recent ?? "") }
    return { messages: listedIn(event, [...messages, ...stored]), checkpoint: head && { ...checkpoint, metadata } }
  }

  async function prepare(event: HookEvent, session: Session, purpose: Purpose): Promise<Prepared> {
    const stored = (): Promise<Row[]> => context.session.context(sessionRef(session.id))
    // Before the rows are read, so that a compaction that begins meanwhile is either among them or heard of.
    if (purpose === "compaction") background.expect(session.id)
    const rows = await withTimeout(TIMEOUT_MS.history, stored().catch(stored)).catch(() => undefined)
    // A summary that the host writes ahead of need is of the older messages only.
    const isAhead = purpose === "compaction" && rows !== undefined && !rows.some(isCompacting)
    if (purpose === "compaction" && !isAhead) background.release(session.id)
    if (!rows) return { messages: withoutRows(event, session, purpose) }

    const { messages, checkpoint } = await readListed(event, session, rows)
    const tail = checkpoint ? await loadTail(runtime, session, checkpoint) : []
    const conversation = withTail(messages, tail)
    const recent = { tail, trim: trimmer(session, checkpoint) }
    const model = `${event.model.providerID}/${event.model.id}`

    if (purpose === "compaction" && !isAhead) await keepOriginals(runtime, session, rows, conversation)
    const isNeedless = purpose === "context" && onlyReportsAreNew(rows)
    if (isNeedless)
      await withTimeout(TIMEOUT_MS.lookup, context.session.interrupt(sessionRef(session.id))).catch(() => undefined)
    if (purpose !== "context" || isNeedless) {
      const view = await viewForSideRequest(runtime, session, conversation, { model, partial: isAhead })
      return { messages: write(event.messages, conversation, isNeedless ? view : withoutClosingNote(view), recent) }
    }

    const unreadTail = checkpoint && !tail.length ? estimateTokens(recent.trim(hostTailText(checkpoint))) : 0
    const ownSystem = estimateTokens(systemText(runtime, session) ?? "")
    session.hostTools = await readHostTools(context, Object.keys(event.tools))
    const frame = readFrame(event, conversation, session)
    const view = await viewForRequest(runtime, session, {
      conversation,
      model,
      agent: event.agent,
      frame: { ...frame, tokens: frame.tokens + ownSystem + unreadTail },
      offers: async (tool) => tool in event.tools,
    })
    return { messages: write(event.messages, conversation, view, recent), sent: view }
  }

  for (const purpose of ["context", "compaction", "generate"] as const) {
    await context.session.hook(purpose, async (typed) => {
      const event = typed as unknown as HookEvent
      const pending = purpose === "generate" ? summarizer.pendingIn(event.sessionID) : undefined
      const prompt = pending && event.messages.find(({ content }) => content?.[0]?.text === pending.prompt)
      if (prompt) {
        const { system, messages, tools } = pending.preamble
        return void Object.assign(event, { system: [...system], messages: [...messages, prompt], tools: { ...tools } })
      }

      const session = runtime.sessions.get(event.sessionID)
      // A throw would fail the user's turn.
      try {
        event.messages = sendable(event.messages)
        const { messages, sent } = await prepare(event, session, purpose).finally(() => offerTools(event, session))
        event.messages = messages
        const text = systemText(runtime, session)
        if (text) event.system.push({ type: "text", text })
        if (!mayCompress(runtime, session)) delete event.tools[COMPRESS]
        if (session.ledger.decisions.whole) delete event.tools[RECALL]
        if (sent) keepForSummary(summarizer, session, event, sent)
      } catch (error) {
        reportFault(runtime, session, error)
      }
    })
  }
}

function offerTools({ system, tools }: HookEvent, session: Session): void {
  for (const name of toolsLeftOut(session)) delete tools[name]
  if (offerText(session)) system.push({ type: "text", text: offerText(session) })
}

function listedIn({ messages }: HookEvent, stored: Conversation): Conversation {
  const listed = new Set(messages.map(({ id }) => id))
  return stored.filter(({ id }) => listed.has(id))
}

/** Messages that only pass through, such as changed instructions, are as fixed as the system prompt. */
function readFrame({ system, tools, messages }: HookEvent, conversation: Conversation, session: Session): Frame {
  const isOwn = (name: string): boolean =>
    session.hostTools?.others.includes(name) ?? !toolsLeftOut(session).includes(name)
  const ownTools = Object.entries(tools).filter(([name]) => name !== LOAD && isOwn(name))
  const known = new Set<string | undefined>(conversation.map(({ id }) => id))
  const passing = messages.filter(({ id, role }) => role !== "tool" && !known.has(id))
  const texts = [...system, ...passing.flatMap(({ content }) => content)]
  const parts = splitFrame(
    texts.map(({ text }) => text ?? ""),
    estimateTokens(JSON.stringify(Object.fromEntries(ownTools))),
  )
  return { tokens: sum(parts, ({ tokens }) => tokens), seen: "all", parts }
}
