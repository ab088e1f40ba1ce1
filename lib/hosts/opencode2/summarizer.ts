import { splitModelName } from "../../cost/model.ts"
import type { Completion, Reply } from "../../session/host.ts"
import type { PluginContext } from "./api.ts"
import { sessionRef } from "./api.ts"

type SessionApi = PluginContext["session"]

/** How each wire format says that a reply did not reach its end. Within a JSON string, the quotes would be escaped. */
const CUT_OFF =
  /"(finish_reason|finishReason|stop_reason|stopReason|reason)"\s*:\s*"(length|max_tokens|max_output_tokens|content_filter(ed)?|safety)"/i

interface Pending extends Completion {
  /** The provider's reply as it came, since the host hands on only its text. */
  body?: Promise<string>
}

/**
 * Asks through `session.generate`, which passes the provider's request hooks as the session's own requests do. Copilot
 * has its authentication there. Our hook then puts the prompt in place of the session's messages.
 */
export class Summarizer {
  readonly #context: PluginContext
  readonly #pending = new Map<string, Pending>()

  constructor(context: PluginContext) {
    this.#context = context
  }

  /** The call under way in this session, if there is one. */
  pendingIn(sessionID: string): Pending | undefined {
    return this.#pending.get(sessionID)
  }

  async complete(completion: Completion): Promise<Reply> {
    const { session } = this.#context
    const sessionID = await this.#sessionFor(completion)
    const pending: Pending = { ...completion }
    this.#pending.set(sessionID, pending)
    try {
      const { text } = await session.generate(
        { ...sessionRef(sessionID), prompt: completion.prompt },
        { signal: completion.signal },
      )
      return { text, cutOff: CUT_OFF.test((await pending.body) ?? "") }
    } finally {
      if (this.#pending.get(sessionID) === pending) this.#pending.delete(sessionID)
      if (sessionID !== completion.sessionID) session.remove(sessionRef(sessionID)).catch(() => undefined)
    }
  }

  /** A session generates only with its own model, so another model gets a session for the one call. */
  async #sessionFor({ sessionID, model }: Completion): Promise<string> {
    const { session } = this.#context
    const own = await session.get(sessionRef(sessionID))
    if (`${own.model?.providerID}/${own.model?.id}` === model.name) return sessionID
    const { providerID, modelID: id } = splitModelName(model.name)
    const fields = { title: "DCP summary", parentID: sessionID, model: { providerID, id }, location: own.location }
    return (await session.create(fields as Parameters<SessionApi["create"]>[0])).id
  }
}
