import type { Project } from "../../session/host.ts"
import { describeSessions, TURN_IS_RUNNING, UNDO_IS_PENDING } from "../project.ts"
import { type PluginContext, type StoredSession, sessionRef } from "./api.ts"
import { listSessions } from "./library.ts"
import type { Transcript } from "./transcript.ts"

export const createProject = (context: PluginContext, transcript: Transcript): Project => ({
  async sessions() {
    const all = await listSessions<StoredSession>((query) => context.session.list(query))
    return describeSessions(
      context.location.directory,
      all.map((one) => ({ ...one, directory: one.location.directory })),
    )
  },

  async create(like, title) {
    const { location, agent, model, permissions } = await context.session.get(sessionRef(like))
    return (await context.session.create({ title, location, agent, model, permissions })).id
  },

  remove: (sessionID) => context.session.remove(sessionRef(sessionID)),
  async post(sessionID, text) {
    const session = await context.session.get(sessionRef(sessionID))
    if (transcript.isBusy(sessionID)) throw new Error(TURN_IS_RUNNING)
    if (session.revert) throw new Error(UNDO_IS_PENDING)
    // It waits in the session's inbox, and is delivered ahead of the next prompt.
    return (await context.session.prompt({ ...sessionRef(sessionID), text, resume: false })).id
  },
})
