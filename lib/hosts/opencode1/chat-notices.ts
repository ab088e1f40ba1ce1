// This host keeps text from the model only if it is part of a user message, and a message of our own would be a step
// for /undo. So a notice goes on a prompt: the turn's own while that is still the last message, or else the next.

import type { Part } from "@opencode-ai/sdk"
import type { Notice } from "../../protocol.ts"
import type { Api } from "./api.ts"
import type { HostMessage } from "./read.ts"
import { appendToPrompt, reportPartFor, toast } from "./transcript.ts"

/** The prompt, and the step that has only just begun. */
const ON_SCREEN = 2

export class ChatNotices {
  readonly #api: Api
  /** By session. */
  readonly #waiting = new Map<string, string[]>()

  constructor(api: Api) {
    this.#api = api
  }

  async add(sessionID: string, notice: Notice): Promise<void> {
    const latest = await this.#api<HostMessage[]>("get", `/session/${sessionID}/message?limit=${ON_SCREEN}`)
    if (latest.some(({ info }) => info.role === "user")) return appendToPrompt(this.#api, sessionID, notice.text)
    this.#waiting.set(sessionID, [...(this.#waiting.get(sessionID) ?? []), notice.text])
    await toast(this.#api, notice)
  }

  /** The part that a new prompt is to carry, if notices are waiting for one. */
  takeFor(sessionID: string, messageID: string): Part[] {
    const texts = this.#waiting.get(sessionID)
    this.#waiting.delete(sessionID)
    return texts ? [reportPartFor(sessionID, messageID, texts.join("\n"))] : []
  }
}
