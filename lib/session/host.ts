import type { Conversation } from "../conversation/message.ts"
import type { Model } from "../policy/model.ts"
import type { Notice, Status } from "../tui/protocol.ts"

export interface SessionInfo {
  subagent: boolean
  fork?: { parent: string; at: number }
  /** "provider/model", once the session has one. */
  model?: string
}

export interface History {
  /** Every message that the session has, oldest first, also those that native compaction took. */
  all: Conversation
  /** What the host would send next. */
  current: Conversation
}

export interface Completion {
  sessionID: string
  model: Model
  system: string
  prompt: string
  signal: AbortSignal
}

/** What the plugin needs of opencode. Any of it may fail or hang. */
export interface Host {
  info(sessionID: string): Promise<SessionInfo>
  history(sessionID: string): Promise<History>
  model(name: string): Promise<Model>
  /** One model call with no tools, out of the user's sight. `usd` is unset where the host does not say. */
  complete(completion: Completion): Promise<{ text: string; usd?: number }>
  /** Never starts a model turn, and never adds an undo step. */
  notify(sessionID: string, notice: Notice, where: "chat" | "toast"): Promise<void>
  publish(sessionID: string, status: Status): Promise<void>
}

/** Rejects when `signal` fires, whether or not `work` ever heeds it. */
export function unless<Value>(signal: AbortSignal, work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason)
    if (signal.aborted) stop()
    signal.addEventListener("abort", stop, { once: true })
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop))
  })
}

/** The host answers from its own memory or disk, so a longer silence is a hang, and a turn is waiting. */
export const PATIENCE_MS = { lookup: 3000, history: 15_000 }

export function within<Value>(ms: number, work: Promise<Value>): Promise<Value> {
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(new Error(`no answer within ${ms / 1000} s`)), ms)
  return unless(deadline.signal, work).finally(() => clearTimeout(timer))
}
