import { LRUCache } from "lru-cache"
import type { Store } from "../ledger/store.ts"
import { Session } from "./session.ts"

/** A session stays in memory this long after its last use, and only so many stay. Its journal brings it back. */
export const IDLE = { ms: 5 * 60_000, sessions: 16 }

export class Sessions {
  readonly #store: Store
  readonly #recent = new LRUCache<string, Session>({
    max: IDLE.sessions,
    ttl: IDLE.ms,
    ttlAutopurge: true,
    dispose: (session) => this.#retire(session),
  })
  /** Sessions that left `#recent` with work under way. A second object for one would not wait its turn. */
  readonly #finishing = new Map<string, Session>()

  constructor(store: Store) {
    this.#store = store
  }

  get size(): number {
    return this.#recent.size
  }

  peek(id: string): Session | undefined {
    return this.#recent.peek(id, { allowStale: true }) ?? this.#finishing.get(id)
  }

  get(id: string): Session {
    const session = this.peek(id) ?? new Session(id, this.#store.journal(id))
    this.#recent.set(id, session)
    return session
  }

  /** The host has deleted the session. */
  async remove(id: string): Promise<void> {
    const session = this.get(id)
    session.deleted = true
    session.interrupt()
    await session.run(async () => this.#store.remove(id, session.journal)).finally(() => this.#recent.delete(id))
  }

  close(): void {
    for (const session of [...this.#recent.values(), ...this.#finishing.values()]) session.interrupt()
    this.#recent.clear()
  }

  #retire(session: Session): void {
    if (!session.deleted) this.#store.noteSavings(session.journal)
    if (!session.isBusy) return
    this.#finishing.set(session.id, session)
    void session.idle().then(() => this.#finishing.delete(session.id))
  }
}
