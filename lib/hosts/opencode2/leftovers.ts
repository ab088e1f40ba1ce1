// Catches up with what happened while the plugin was not loaded, which on this host is whenever a project is not in use.
import { randomUUID } from "node:crypto"

import { inherit } from "../../session/open.ts"
import type { Runtime } from "../../session/runtime.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { isRecord } from "../../text/values.ts"
import { type PluginContext, type StoredSession, sessionRef } from "./api.ts"
import { listSessions } from "./library.ts"
import { removeIfAbandoned } from "./summarizer.ts"

/**
 * Several opencodes may share our data folder, and each says of the others' sessions that there are none. So the
 * sessions that are this one's are listed in its own database, under this prefix.
 */
const OWN = "sessions/"

const OWNER = "owner"
const ignore = (): undefined => undefined

export class Leftovers {
  readonly #context: PluginContext
  readonly #runtime: Runtime
  readonly #claimed = new Set<string>()
  #owner?: Promise<string>

  constructor(context: PluginContext, runtime: Runtime) {
    this.#context = context
    this.#runtime = runtime
  }

  /** Notes that the session is this opencode's. Never rejects: the next request tries again. */
  async claim(id: string): Promise<void> {
    if (this.#claimed.has(id)) return
    const claim = async (): Promise<void> => {
      await this.#context.storage.set(OWN + id, true)
      this.#runtime.store.claim(id, await this.#ownerName())
      this.#claimed.add(id)
    }
    await withTimeout(TIMEOUT_MS.lookup, claim()).catch(ignore)
  }

  /** A name that is kept in this opencode's own database, and so tells it from the others. */
  #ownerName(): Promise<string> {
    const { storage } = this.#context
    const load = async (): Promise<string> => {
      if (!(await storage.get(OWNER))) await storage.set(OWNER, randomUUID())
      return `${await storage.get(OWNER)} ${process.env.OPENCODE_DB ?? ""}`
    }
    this.#owner ??= load().catch((error: unknown) => {
      this.#owner = undefined
      throw error
    })
    return this.#owner
  }

  /** The host has deleted the session. If its forks cannot be given their copy, its folder waits for the next start. */
  async remove(id: string): Promise<void> {
    const { sessions, store } = this.#runtime
    sessions.peek(id)?.interrupt()
    if (store.hasJournal(id)) await this.#equipForks(await this.#list())
    await this.#forget(id)
  }

  async catchUp(): Promise<void> {
    const claims = await this.#claims()
    const sessions = await this.#list()
    for (const session of sessions) {
      await removeIfAbandoned(this.#context, session).catch(ignore)
      if (this.#runtime.store.hasJournal(session.id)) await this.claim(session.id)
    }
    await this.#equipForks(sessions)
    for (const { id } of sessions) claims.delete(id)
    for (const id of claims) if (await this.#isGone(id)) await this.#forget(id).catch(ignore)
  }

  /** Oldest first, so that the fork of a fork gets its copy too. */
  async #equipForks(sessions: readonly StoredSession[]): Promise<void> {
    const { store } = this.#runtime
    for (const { id, fork, time } of sessions.toSorted((a, b) => a.time.created - b.time.created)) {
      if (!fork || store.hasJournal(id) || !store.hasJournal(fork.sessionID)) continue
      await this.claim(id)
      await inherit(this.#runtime, id, { parent: fork.sessionID, at: time.created })
    }
  }

  async #forget(id: string): Promise<void> {
    await this.#runtime.sessions.remove(id, await this.#ownerName())
    this.#claimed.delete(id)
    await this.#context.storage.remove(OWN + id)
  }

  #isGone(id: string): Promise<boolean> {
    return this.#context.session.get(sessionRef(id)).then(
      () => false,
      (error: unknown) => isRecord(error) && error._tag === "Session.NotFoundError",
    )
  }

  #list(): Promise<StoredSession[]> {
    return withTimeout(
      TIMEOUT_MS.history,
      listSessions<StoredSession>((query) => this.#context.session.list(query)),
    )
  }

  async #claims(): Promise<Set<string>> {
    const ids = new Set<string>()
    let after: string | undefined
    do {
      const { entries, next } = await this.#context.storage.scan({ prefix: OWN, ...(after && { after }) })
      for (const { key } of entries) ids.add(key.slice(OWN.length))
      after = next
    } while (after)
    return ids
  }
}
