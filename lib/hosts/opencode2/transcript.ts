import type { Handoff } from "../../protocol.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { REPORT_TEXT } from "./read.ts"
import type { Rpc } from "./rpc.ts"

/** Puts text before the user that the model never sees. */
export class Transcript {
  readonly #context: PluginContext
  readonly #rpc: Rpc
  /** By running session. A message stored during a turn would be answered by the model, so it waits for the end. */
  readonly #waiting = new Map<string, string[]>()

  constructor(context: PluginContext, rpc: Rpc) {
    this.#rpc = rpc
    this.#context = context
  }

  isBusy(sessionID: string): boolean {
    return this.#waiting.has(sessionID)
  }

  turnStarted(sessionID: string): void {
    this.#waiting.set(sessionID, this.#waiting.get(sessionID) ?? [])
  }

  async turnEnded(sessionID: string): Promise<void> {
    const reports = this.#waiting.get(sessionID) ?? []
    this.#waiting.delete(sessionID)
    if (reports.length) await this.add(sessionID, reports.join("\n\n"))
  }

  async add(sessionID: string, description: string): Promise<void> {
    const waiting = this.#waiting.get(sessionID)
    if (waiting) waiting.push(description)
    else
      await this.#context.session.synthetic({ ...sessionRef(sessionID), text: REPORT_TEXT, description, resume: false })
  }

  /**
   * A stored message reaches the model once the plugin is uninstalled, and we cannot remove one. So an answer is stored
   * only for a client that has no other way to show it.
   */
  async answer(sessionID: string, text: string, handoff?: Handoff): Promise<void> {
    if (!(await this.#rpc.answer(sessionID, text, handoff))) await this.add(sessionID, text)
  }
}
