// With `experimental.background_compaction` the host writes its summary ahead of need. When it then compacts, it calls
// no hook, and is done before an event can reach us: by then the messages that it took can no longer be read.
//
// It does wait for a summary that is still arriving. So the provider's reply is held until the compaction has begun and
// its originals are kept. The reply is complete by then, and the user does not wait for the model.

import { setTimeout as sleep } from "node:timers/promises"
import { loadStoredHistory } from "../../session/history.ts"
import { reportFault } from "../../session/request.ts"
import type { Runtime } from "../../session/runtime.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { keepOriginals } from "./compaction.ts"

/** The host gives up on a reply that falls silent, and pays for another. */
const BYTE_EVERY_MS = 20_000

interface Hold {
  release: AbortController
  /** Only one reply is held. If the host tires of it and asks again, it should not have to ask a third time. */
  isUsed: boolean
}

export class BackgroundCompactions {
  readonly #context: PluginContext
  readonly #runtime: Runtime
  readonly #holds = new Map<string, Hold>()
  #isClosed = false

  constructor(context: PluginContext, runtime: Runtime) {
    this.#context = context
    this.#runtime = runtime
  }

  /** The host may be about to ask for a summary ahead of need. It has dropped any earlier one. */
  expect(sessionID: string): void {
    this.release(sessionID)
    if (!this.#isClosed) this.#holds.set(sessionID, { release: new AbortController(), isUsed: false })
  }

  /** The reply to a compaction's request, as the host is to read it. */
  hold(sessionID: string, response: Response): Response {
    const hold = this.#holds.get(sessionID)
    if (!hold || hold.isUsed || !response.ok || !response.body) return response
    hold.isUsed = true
    return new Response(response.body.pipeThrough(heldUntil(hold.release.signal)), response)
  }

  async compactionStarted(sessionID: string): Promise<void> {
    if (!this.#holds.has(sessionID)) return
    const session = this.#runtime.sessions.get(sessionID)
    try {
      const rows = await withTimeout(TIMEOUT_MS.history, this.#context.session.context(sessionRef(sessionID)))
      const { current } = await loadStoredHistory(this.#runtime, session)
      await keepOriginals(this.#runtime, session, rows, current)
    } catch (error) {
      reportFault(this.#runtime, session, error)
    } finally {
      this.release(sessionID)
    }
  }

  release(sessionID: string): void {
    this.#holds.get(sessionID)?.release.abort()
    this.#holds.delete(sessionID)
  }

  close(): void {
    this.#isClosed = true
    for (const sessionID of [...this.#holds.keys()]) this.release(sessionID)
  }
}

/** Takes in the whole reply at the provider's pace, and lets it out a byte at a time until it is released. */
function heldUntil(released: AbortSignal): TransformStream<Uint8Array, Uint8Array> {
  const chunks: Uint8Array[] = []
  return new TransformStream({
    transform: (chunk) => void chunks.push(chunk),
    async flush(stream) {
      const body = new Uint8Array(Buffer.concat(chunks))
      let sent = 0
      while (sent < body.length - 1 && !released.aborted) {
        stream.enqueue(body.slice(sent, ++sent))
        await sleep(BYTE_EVERY_MS, undefined, { signal: released, ref: false }).catch(() => undefined)
      }
      stream.enqueue(body.slice(sent))
    },
  })
}
