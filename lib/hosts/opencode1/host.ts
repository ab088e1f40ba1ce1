import type { Status } from "../../protocol.ts"
import type { Host, SessionInfo } from "../../session/host.ts"
import type { Api, HostSession } from "./api.ts"
import type { ModelCatalog } from "./models.ts"
import { type HostMessage, readHistory } from "./read.ts"
import type { SummarizerSessions } from "./summarizer.ts"
import { appendToPrompt, toast } from "./transcript.ts"

/** A fork names no parent, but it gets a copy of the parent's metadata, in which we keep each session's own id. */
export function readSessionInfo({ id, parentID, metadata, model, time }: HostSession): SessionInfo {
  const owner = metadata?.dcp?.session
  const forked = !parentID && typeof owner === "string" && owner !== id
  return {
    subagent: Boolean(parentID),
    fork: forked ? { parent: owner, at: time.created } : undefined,
    model: model && `${model.providerID}/${model.id}`,
  }
}

/** An update replaces all metadata, so it starts from what is there. */
export async function stamp(api: Api, sessionID: string, status?: Status): Promise<void> {
  const { metadata } = await api<HostSession>("get", `/session/${sessionID}`)
  await api("patch", `/session/${sessionID}`, { metadata: { ...metadata, dcp: { session: sessionID, status } } })
}

export const createHost = (api: Api, catalog: ModelCatalog, summarizers: SummarizerSessions): Host => ({
  info: async (id) => readSessionInfo(await api<HostSession>("get", `/session/${id}`)),
  history: async (id) => readHistory(await api<HostMessage[]>("get", `/session/${id}/message`)),
  model: (name) => catalog.model(name),
  complete: (completion) => summarizers.complete(completion),
  notify: (id, notice, where) => (where === "chat" ? appendToPrompt(api, id, notice.text) : toast(api, notice)),
  publish: (id, status) => stamp(api, id, status),
})
