import { splitModelName } from "../../cost/model.ts"
import type { Completion, PrefixReply } from "../../session/host.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { isRecord } from "../../text/values.ts"
import { SUMMARIZER_TITLE } from "../project.ts"
import { type PluginContext, type StoredSession, sessionRef } from "./api.ts"
import type { HookMessage } from "./write.ts"

type SessionApi = PluginContext["session"]

/** How each wire format says that a reply did not reach its end. Within a JSON string, the quotes would be escaped. */
const CUT_OFF =
  /"(finish_reason|finishReason|stop_reason|stopReason|reason)"\s*:\s*"(length|max_tokens|max_output_tokens|content_filter(ed)?|safety)"/i

const CALLED_TOOL =
  /"type"\s*:\s*"(tool_use|function_call)"|"(functionCall|toolUse)"\s*:\s*\{|"tool_calls"\s*:\s*\[\s*\{/
const CACHED =
  /"(?:cached_tokens|cache_read_input_tokens|cachedContentTokenCount|cacheReadInputTokens|prompt_cache_hit_tokens)"\s*:\s*(\d+)/g

/** No summary takes this long, whatever has become of the process that asked for it. */
const LONGEST_CALL_MS = 3_600_000

/** All that goes before the prompt, and the settings that a cache depends on. */
export interface Preamble {
  system: readonly { type: "text"; text: string }[]
  messages: readonly HookMessage[]
  tools: Record<string, unknown>
  agent?: string
  variant?: string
}

type Call = Omit<Completion, "system"> & { preamble: Preamble }

interface Pending extends Call {
  failure: AbortController
  sent: boolean
  /** The provider's reply as it came, since the host hands on only its text. */
  body: string
}

/**
 * Asks through `session.generate`, which passes the provider's request hooks as the session's own requests do. Copilot
 * has its authentication there. Our hook then puts the call's preamble in place of the agent's system prompt and tools.
 *
 * The host retries that call with back-off and takes no signal to stop it, so both are done in its HTTP hooks.
 */
export class Summarizer {
  readonly #context: PluginContext
  readonly #pending = new Map<string, Pending>()

  constructor(context: PluginContext) {
    this.#context = context
  }

  /** The call under way in this session, if there is one. */
  pendingIn(sessionID: string): Call | undefined {
    return this.#pending.get(sessionID)
  }

  complete({ system, ...completion }: Completion): Promise<PrefixReply> {
    return this.ask({ ...completion, preamble: { system: [{ type: "text", text: system }], messages: [], tools: {} } })
  }

  async ask(completion: Call): Promise<PrefixReply> {
    const { session } = this.#context
    const sessionID = await this.#createChild(completion)
    const pending: Pending = { ...completion, failure: new AbortController(), sent: false, body: "" }
    this.#pending.set(sessionID, pending)
    try {
      const reply = session
        .generate({ ...sessionRef(sessionID), prompt: completion.prompt }, { signal: completion.signal })
        .finally(() => this.#pending.delete(sessionID))
      const { text } = await withTimeout(TIMEOUT_MS.none, reply, completion.signal, pending.failure.signal)
      const counts = [...pending.body.matchAll(CACHED)].map(([, count]) => Number(count))
      const cached = counts.length ? Math.max(...counts) : undefined
      return { text, cached, cutOff: CUT_OFF.test(pending.body), calledTool: CALLED_TOOL.test(pending.body) }
    } finally {
      session.remove(sessionRef(sessionID)).catch(() => undefined)
    }
  }

  /** Throws at a second attempt: the user's turn may be waiting, and we have an extract to fall back on. */
  beforeRequest(sessionID: string): void {
    const pending = this.#pending.get(sessionID)
    if (!pending) return
    pending.signal.throwIfAborted()
    if (pending.sent) throw new Error("the provider did not answer")
    pending.sent = true
  }

  /** The response that the host is to read, which ends when the call is given up. */
  async watch(sessionID: string, response: Response): Promise<Response> {
    const pending = this.#pending.get(sessionID)
    if (!pending || !response.body) return response
    if (!response.ok) {
      pending.failure.abort(new Error(`HTTP ${response.status} ${await response.clone().text()}`))
      return response
    }
    const decoder = new TextDecoder()
    const noting = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        pending.body += decoder.decode(chunk, { stream: true })
        stream.enqueue(chunk)
      },
    })
    return new Response(response.body.pipeThrough(noting, { signal: pending.signal }), response)
  }

  /**
   * A session for the one call. A session generates only with its own model, and Copilot would bill a call from the
   * user's own session as one that the user began. The host gives a child its parent's key to the provider's cache.
   */
  async #createChild({ sessionID, model, preamble: { agent, variant } }: Call): Promise<string> {
    const { session } = this.#context
    const { location } = await session.get(sessionRef(sessionID))
    const { providerID, modelID: id } = splitModelName(model.name)
    const metadata = { dcp: { pid: process.pid } }
    const fields = {
      title: SUMMARIZER_TITLE,
      parentID: sessionID,
      agent,
      model: { providerID, id, variant },
      location,
      metadata,
    }
    return (await session.create(fields as Parameters<SessionApi["create"]>[0])).id
  }
}

/** Removes the session if it is that of a summary, and its process was killed before it could. */
export async function removeIfAbandoned({ session }: PluginContext, stored: StoredSession): Promise<void> {
  const { id, title, parentID, metadata, time } = stored
  if (title !== SUMMARIZER_TITLE || !parentID) return
  const pid = isRecord(metadata?.dcp) ? metadata.dcp.pid : undefined
  const isOver = Date.now() - time.created > LONGEST_CALL_MS || (typeof pid === "number" && hasEnded(pid, time.created))
  // A subagent's session could have this title, but it would have messages.
  if (isOver && !(await session.context(sessionRef(id))).length) await session.remove(sessionRef(id))
}

/** Whether the process that had this id at that time is gone. In a container, each start has the same id. */
function hasEnded(pid: number, time: number): boolean {
  if (pid === process.pid) return time < performance.timeOrigin
  try {
    process.kill(pid, 0)
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH"
  }
}
