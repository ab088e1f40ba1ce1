import type { Status } from "../../protocol.ts"
import type { Host, SessionInfo } from "../../session/host.ts"
import type { ToolRows } from "../reading/tools.ts"
import type { Api, HostSession } from "./api.ts"
import type { ChatNotices } from "./chat-notices.ts"
import type { ModelCatalog } from "./models.ts"
import { createProject } from "./project.ts"
import { type HostMessage, readHistory } from "./read.ts"
import type { SummarizerSessions } from "./summarizer.ts"
import { toast } from "./transcript.ts"

/** A fork names no parent, but it gets a copy of the parent's metadata, in which we keep each session's own id. */
export function readSessionInfo({ id, parentID, metadata, model, agent, time }: HostSession): SessionInfo {
  const owner = metadata?.dcp?.session
  const forked = !parentID && typeof owner === "string" && owner !== id
  return {
    subagent: Boolean(parentID),
    fork: forked ? { parent: owner, at: time.created } : undefined,
    model: model && `${model.providerID}/${model.id}`,
    agent,
  }
}

/** An update replaces all metadata, so it starts from what is there. */
export async function stamp(api: Api, sessionID: string, status?: Status): Promise<void> {
  const { metadata } = await api<HostSession>("get", `/session/${sessionID}`)
  await api("patch", `/session/${sessionID}`, { metadata: { ...metadata, dcp: { session: sessionID, status } } })
}

/** Undone messages are still stored, with no mark, until the next prompt. */
function withoutUndone(stored: HostMessage[], { revert }: HostSession): HostMessage[] {
  const at = stored.findIndex(({ info }) => info.id === revert?.messageID)
  const cut = stored[at]
  if (!cut) return stored
  const parts = cut.parts.slice(
    0,
    Math.max(
      0,
      cut.parts.findIndex(({ id }) => id === revert?.partID),
    ),
  )
  return [...stored.slice(0, at), ...(parts.length ? [{ ...cut, parts }] : [])]
}

export const createHost = (
  api: Api,
  catalog: ModelCatalog,
  summarizers: SummarizerSessions,
  notices: ChatNotices,
  rows: ToolRows,
): Host => ({
  info: async (id) => readSessionInfo(await api<HostSession>("get", `/session/${id}`)),
  async history(id, known) {
    const path = `/session/${id}`
    const [session, stored] = await Promise.all([
      api<HostSession>("get", path),
      api<HostMessage[]>("get", `${path}/message`),
    ])
    return {
      ...readHistory(withoutUndone(stored, session), rows, readSessionInfo(session), known),
      isUndoPending: Boolean(session.revert),
    }
  },
  model: (name) => catalog.model(name),
  complete: (completion) => summarizers.complete(completion),
  notify: (id, notice, where) => (where === "chat" ? notices.add(id, notice) : toast(api, notice)),
  publish: (id, status) => stamp(api, id, status),
  project: createProject(api),
})

/** Tells this opencode from others that share our data folder, by its database. */
export const ownerName = (): string => `opencode 1 ${process.env.OPENCODE_DB ?? ""}`
