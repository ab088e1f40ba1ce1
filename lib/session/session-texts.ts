import { sum } from "../conversation/tokens.ts"
import { bytesOf, type SessionText } from "../recall/session-text.ts"
import { IDLE } from "./sessions.ts"

/** The text of the sessions that have been searched. It is only ever in memory, and goes soon after the last search. */
export class SessionTexts {
  readonly #kept = new Map<string, { version: string; text: SessionText }>()
  #timer?: NodeJS.Timeout

  get bytes(): number {
    return sum(this.#kept.values(), ({ text }) => bytesOf(text))
  }

  /** Undefined if the session has changed since. */
  get(id: string, version: string): SessionText | undefined {
    this.#timer?.refresh()
    const kept = this.#kept.get(id)
    if (kept?.version === version) return kept.text
    this.forget(id)
    return undefined
  }

  set(id: string, version: string, text: SessionText): void {
    this.#kept.set(id, { version, text })
    this.#timer ??= setTimeout(() => this.clear(), IDLE.ms).unref()
  }

  forget(id: string): void {
    this.#kept.delete(id)
  }

  /** Another process may have deleted a session, and then we hear of it only by its absence. */
  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.#kept.keys()) if (!ids.has(id)) this.forget(id)
  }

  clear(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    this.#kept.clear()
  }
}
