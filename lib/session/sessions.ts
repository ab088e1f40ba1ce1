import type { Store } from "../ledger/store.ts"
import { Session } from "./session.ts"

/** A session stays in memory this long after its last use, and only so many stay. Its journal brings it back. */
export const IDLE = { ms: 5 * 60_000, sessions: 16 }

/** Not a cache library's LRU, since a session with work under way must not be evicted: a second object would not wait its turn. */
export class Sessions {
  readonly #store: Store
  /** Least recently used first. */
  readonly #open = new Map<string, { session: Session; timer: NodeJS.Timeout }>()

  constructor(store: Store) {
    this.#store = store
  }

  get size(): number {
    return this.#open.size
  }

  peek(id: string): Session | undefined {
    return this.#open.get(id)?.session
  }

  get(id: string): Session {
    const session = this.peek(id) ?? new Session(id, this.#store)
    this.#drop(id)
    for (const { session: oldest } of this.#open.values()) {
      if (this.#open.size < IDLE.sessions) break
      if (!oldest.isBusy) this.#retire(oldest)
    }
    const timer = setTimeout(() => (session.isBusy ? timer.refresh() : this.#retire(session)), IDLE.ms)
    timer.unref()
    this.#open.set(id, { session, timer })
    return session
  }

  /** The host, which goes by the name `owner`, has deleted the session. */
  async remove(id: string, owner: string): Promise<void> {
    const session = this.get(id)
    session.deleted = true
    session.interrupt()
    await session.run(async () => this.#store.remove(id, owner, session.journal)).finally(() => this.#drop(id))
  }

  close(): void {
    for (const { session } of this.#open.values()) {
      session.interrupt()
      this.#retire(session)
    }
  }

  #retire(session: Session): void {
    if (!session.deleted) this.#store.noteSavings(session.journal)
    this.#drop(session.id)
  }

  #drop(id: string): void {
    clearTimeout(this.#open.get(id)?.timer)
    this.#open.delete(id)
  }
}
