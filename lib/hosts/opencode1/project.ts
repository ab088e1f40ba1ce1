import type { Project } from "../../session/host.ts"
import { describeSessions, TURN_IS_RUNNING, UNDO_IS_PENDING } from "../project.ts"
import { type Api, type HostSession, isBusy } from "./api.ts"
import { listSessions, workingDirectory } from "./library.ts"
import { postWithNoReply } from "./transcript.ts"

export const createProject = (api: Api): Project => ({
  sessions: async () =>
    describeSessions(await workingDirectory(api), await listSessions(api, { allProjects: true, since: 0 })),

  async create(like, title) {
    const { agent, model, permission } = await api<HostSession>("get", `/session/${like}`)
    return (await api<HostSession>("post", "/session", { title, agent, model, permission })).id
  },

  remove: (sessionID) => api("delete", `/session/${sessionID}`),
  async post(sessionID, text) {
    const session = await api<HostSession>("get", `/session/${sessionID}`)
    if (await isBusy(api, sessionID)) throw new Error(TURN_IS_RUNNING)
    if (session.revert) throw new Error(UNDO_IS_PENDING)
    return (await postWithNoReply(api, session, { type: "text", text })).info.id
  },
})
