// opencode 1's sidebar reads its status from the session's metadata, which each request renews. A compaction and a fork
// change a session with no request, so here they renew it too.

import type { Hooks } from "@opencode-ai/plugin"
import { inContext } from "../../commands/command.ts"
import { MemoryStore } from "../../replay/memory-store.ts"
import type { Runtime } from "../../session/runtime.ts"
import { Session } from "../../session/session.ts"
import { loadStoredInput, takeSnapshot } from "../../session/snapshot.ts"
import { createStatus } from "../../session/status.ts"
import type { HostSession } from "./api.ts"
import { readSessionInfo } from "./host.ts"

type HostEvent = Parameters<NonNullable<Hooks["event"]>>[0]["event"]

/** The host copies a fork's messages one by one, and does not say when it is done. */
const COPY_PAUSE_MS = 300

/** Returns a function to call with each of the host's events. A failure only leaves the sidebar to the next request. */
export function sidebarUpdates(runtime: Runtime): (event: HostEvent) => void {
  /** By id, the forks that have had no turn yet. */
  const forks = new Map<string, NodeJS.Timeout>()
  const forget = (id: string): void => {
    clearTimeout(forks.get(id))
    forks.delete(id)
  }

  /** The copy may be unfinished, and must not be taken for an undo. So this works on a journal in memory. */
  async function showFork(info: HostSession): Promise<void> {
    const { journal } = runtime.sessions.get(info.id)
    journal.refresh()
    const draft = new Session(info.id, new MemoryStore())
    draft.journal.ledger = journal.ledger
    draft.info = readSessionInfo(info)
    const snapshot = takeSnapshot(runtime, draft, await loadStoredInput(runtime, draft))
    if (forks.has(info.id)) await runtime.host.publish(info.id, createStatus(draft, snapshot))
  }

  return ({ type, properties }) => {
    if (runtime.legacyPlugin) return
    if (type === "session.compacted") {
      const session = runtime.sessions.get(properties.sessionID)
      // What may write publishes the status when it is done.
      inContext(runtime, session, { writes: true, needsRefs: false }, () => undefined).catch(() => undefined)
    } else if (type === "session.created") {
      const info = properties.info as HostSession
      const show = (): void => void showFork(info).catch(() => undefined)
      if (readSessionInfo(info).fork) forks.set(info.id, setTimeout(show, COPY_PAUSE_MS).unref())
    } else if (type === "message.updated") forks.get(properties.info.sessionID)?.refresh()
    else if (type === "message.part.updated") forks.get(properties.part.sessionID)?.refresh()
    else if (type === "session.status") forget(properties.sessionID)
    else if (type === "session.deleted") forget(properties.info.id)
  }
}
