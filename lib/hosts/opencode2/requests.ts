// The hooks through which a request passes on its way to the provider.
import { COMPRESS } from "../../conversation/calls.ts"
import type { Conversation } from "../../conversation/message.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import { open } from "../../session/open.ts"
import { reportFault, viewForRequest, viewForSideRequest } from "../../session/request.ts"
import { mayCompress, type Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { Archive } from "./archive.ts"
import { hostTailText, keptTail, withTail } from "./checkpoint.ts"
import { type CheckpointRow, isCheckpoint, onlyReportsAreNew, type Row, readRows } from "./read.ts"
import { type HookMessage, sendable, write } from "./write.ts"

/** What we use of a hook's event. The typings describe classes, where the host also takes plain objects. */
interface Outgoing {
  sessionID: string
  model: { providerID: string; id: string }
  system: { type: "text"; text: string }[]
  messages: HookMessage[]
  tools: Record<string, unknown>
}

type Purpose = "context" | "compaction" | "generate"

export async function hookRequests(context: PluginContext, runtime: Runtime): Promise<void> {
  const tails = new WeakMap<Session, { checkpoint: string; messages: Conversation }>()

  async function tailFor(session: Session, checkpoint: CheckpointRow | undefined): Promise<Conversation> {
    if (!checkpoint) return []
    const known = tails.get(session)
    if (known?.checkpoint === checkpoint.id) return known.messages
    // A fork's archive comes with its journal.
    await session.run(() => open(runtime, session)).catch(() => undefined)
    const messages = keptTail(new Archive(runtime.store.originals(session.id)).before(checkpoint)) ?? []
    tails.set(session, { checkpoint: checkpoint.id, messages })
    return messages
  }

  /** Applies the ledger as it stands, and decides nothing. */
  const applyOnly = async (
    event: Outgoing,
    session: Session,
    conversation: Conversation,
    tail: Conversation,
  ): Promise<HookMessage[]> =>
    write(event.messages, conversation, tail, await viewForSideRequest(runtime, session, conversation))

  async function prepare(event: Outgoing, session: Session, purpose: Purpose): Promise<HookMessage[]> {
    const stored = (): Promise<Row[]> => context.session.context(sessionRef(session.id))
    const rows = await withTimeout(TIMEOUT_MS.history, stored().catch(stored)).catch(() => undefined)
    if (!rows) {
      // No keys can be made without the rows, but the last request's are still good for the messages that it had.
      reportFault(runtime, session, "opencode did not give the session's messages")
      return applyOnly(event, session, session.seen?.conversation ?? [], tails.get(session)?.messages ?? [])
    }

    const checkpoint = rows.find(isCheckpoint)
    const tail = await tailFor(session, checkpoint)
    const listed = new Set(event.messages.map(({ id }) => id))
    const messages = readRows(rows).filter(({ id }) => listed.has(id))
    const conversation = withTail(messages, tail)
    if (purpose === "compaction") await keepOriginals(runtime, session, rows)
    if (purpose !== "context") return applyOnly(event, session, conversation, tail)
    if (onlyReportsAreNew(rows)) {
      await withTimeout(TIMEOUT_MS.lookup, context.session.interrupt(sessionRef(session.id))).catch(() => undefined)
      return applyOnly(event, session, conversation, tail)
    }

    const unreadTail = checkpoint && !tail.length ? estimateTokens(hostTailText(checkpoint)) : 0
    const view = await viewForRequest(runtime, session, {
      conversation,
      model: `${event.model.providerID}/${event.model.id}`,
      frame: { tokens: frameTokens(event, conversation) + unreadTail, seen: "all" },
      offersCompress: async () => COMPRESS in event.tools,
    })
    return write(event.messages, conversation, tail, view)
  }

  for (const purpose of ["context", "compaction", "generate"] as const) {
    await context.session.hook(purpose, async (typed) => {
      const event = typed as unknown as Outgoing
      const session = runtime.sessions.get(event.sessionID)
      // A throw would fail the user's turn.
      try {
        event.system.push({ type: "text", text: runtime.prompts.system })
        event.messages = sendable(event.messages)
        event.messages = await prepare(event, session, purpose)
        if (!mayCompress(runtime, session)) delete event.tools[COMPRESS]
      } catch (error) {
        reportFault(runtime, session, error)
      }
    })
  }
}

/** Messages that only pass through, such as changed instructions, are as fixed as the system prompt. */
function frameTokens({ system, tools, messages }: Outgoing, conversation: Conversation): number {
  const known = new Set<string | undefined>(conversation.map(({ id }) => id))
  const passing = messages.filter(({ id, role }) => role !== "tool" && !known.has(id))
  const texts = [...system, ...passing.flatMap(({ content }) => content)]
  return sum(texts, ({ text }) => estimateTokens(text ?? "")) + estimateTokens(JSON.stringify(tools))
}

function keepOriginals(runtime: Runtime, session: Session, rows: readonly Row[]): Promise<void> {
  return session
    .run(async () => {
      await open(runtime, session)
      if (!session.deleted) new Archive(runtime.store.originals(session.id)).keep(rows)
    })
    .catch((error: unknown) => reportFault(runtime, session, error))
}
