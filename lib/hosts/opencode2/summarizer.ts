import { splitModelName } from "../../cost/model.ts"
import type { Completion, Reply } from "../../session/host.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { isRecord } from "../../text/values.ts"
import { type PluginContext, type StoredSession, sessionRef } from "./api.ts"

type SessionApi = PluginContext["session"]

/** How each wire format says that a reply did not reach its end. Within a JSON string, the quotes would be escaped. */
const CUT_OFF =
  /"(finish_reason|finishReason|stop_reason|stopReason|reason)"\s*:\s*"(length|max_tokens|max_output_tokens|content_filter(ed)?|safety)"/i

const TITLE = "DCP summary"
/** No summary takes this long, whatever has become of the process that asked for it. */
const LONGEST_CALL_MS = 3_600_000

interface Pending extends Completion {
  failure: AbortController
  sent: boolean
  /** The provider's reply as it came, since the host hands on only its text. */
  body: string
}

/**
 * Asks through `session.generate`, which passes the provider's request hooks as the session's own requests do. Copilot
 * has its authentication there. Our hook then takes the agent's system prompt and tools off the request.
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
  pendingIn(sessionID: string): Completion | undefined {
    return this.#pending.get(sessionID)
  }

  async complete(completion: Completion): Promise<Reply> {
    const { session } = this.#context
    const sessionID = await this.#createChild(completion)
    const pending: Pending = { ...completion, failure: new AbortController(), sent: false, body: "" }
    this.#pending.set(sessionID, pending)
    try {
      const reply = session
        .generate({ ...sessionRef(sessionID), prompt: completion.prompt }, { signal: completion.signal })
        .finally(() => this.#pending.delete(sessionID))
      const { text } = await withTimeout(TIMEOUT_MS.none, reply, completion.signal, pending.failure.signal)
      return { text, cutOff: CUT_OFF.test(pending.body) }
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
   * user's own session as one that the user began.
   */
  async #createChild({ sessionID, model }: Completion): Promise<string> {
    const { session } = this.#context
    const { location } = await session.get(sessionRef(sessionID))
    const { providerID, modelID: id } = splitModelName(model.name)
    const metadata = { dcp: { pid: process.pid } }
    const fields = { title: TITLE, parentID: sessionID, model: { providerID, id }, location, metadata }
    return (await session.create(fields as Parameters<SessionApi["create"]>[0])).id
  }
}

/** Removes the session if it is that of a summary, and its process was killed before it could. */
export async function removeIfAbandoned({ session }: PluginContext, stored: StoredSession): Promise<void> {
  const { id, title, parentID, metadata, time } = stored
  if (title !== TITLE || !parentID) return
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
