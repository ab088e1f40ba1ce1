import { splitModelName } from "../../cost/model.ts"
import { SUMMARIZER_SYSTEM } from "../../prompts.ts"
import type { Completion, Reply } from "../../session/host.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { SUMMARIZER_TITLE } from "../project.ts"
import { type Api, errorText, type HostSession } from "./api.ts"
import { type HostMessage, isSentText } from "./read.ts"

export const SUMMARIZER_AGENT = "dcp-summarizer"

/** "primary", because a hidden subagent is still listed in the `task` tool. */
export const SUMMARIZER_AGENT_CONFIG = {
  mode: "primary",
  hidden: true,
  prompt: SUMMARIZER_SYSTEM,
  permission: { "*": "deny" },
}

/** The summariser's child sessions. They are left in place when done, so that `opencode stats` counts their cost. */
export class SummarizerSessions {
  readonly #api: Api
  readonly #running = new Map<string, AbortController>()

  constructor(api: Api) {
    this.#api = api
  }

  has(sessionID: string): boolean {
    return this.#running.has(sessionID)
  }

  /** The host would retry with back-off while the user's turn waits; we have an extract to fall back on. */
  fail(sessionID: string, cause: string): void {
    this.#running.get(sessionID)?.abort(new Error(cause))
  }

  async complete({ sessionID, model, prompt, signal }: Completion): Promise<Reply> {
    const { id } = await this.#api<HostSession>("post", "/session", { parentID: sessionID, title: SUMMARIZER_TITLE })
    const failure = new AbortController()
    this.#running.set(id, failure)
    try {
      signal.throwIfAborted()
      const body = {
        agent: SUMMARIZER_AGENT,
        model: splitModelName(model.name),
        parts: [{ type: "text", text: prompt }],
      }
      const reply = this.#api<HostMessage>("post", `/session/${id}/message`, body)
      const { info, parts } = await withTimeout(TIMEOUT_MS.none, reply, signal, failure.signal)
      if (info.role !== "assistant" || info.error) throw new Error(errorText(info.role === "assistant" && info.error))
      return {
        text: parts
          .filter(isSentText)
          .map(({ text }) => text)
          .join("\n"),
        usd: info.cost,
        cutOff: info.finish === "length" || info.finish === "content-filter" || info.finish === "error",
      }
    } catch (error) {
      // Neither aborting the parent nor dropping the request stops a child.
      this.#api("post", `/session/${id}/abort`).catch(() => undefined)
      throw error
    } finally {
      this.#running.delete(id)
    }
  }
}
