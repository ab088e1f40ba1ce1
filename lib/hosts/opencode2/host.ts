import type { Conversation } from "../../conversation/message.ts"
import type { Store } from "../../ledger/store.ts"
import type { History, Host, SessionInfo } from "../../session/host.ts"
import type { ToolRows } from "../reading/tools.ts"
import { type PluginContext, type StoredSession, sessionRef } from "./api.ts"
import { Archive } from "./archive.ts"
import { hostTailText, keptTail, withTail } from "./checkpoint.ts"
import { listMcpTools } from "./mcp.ts"
import { findModel } from "./models.ts"
import { isNative, revive } from "./native.ts"
import { createProject } from "./project.ts"
import { isCheckpoint, type Row, readRows } from "./read.ts"
import type { Rpc } from "./rpc.ts"
import type { Summarizer } from "./summarizer.ts"
import type { Transcript } from "./transcript.ts"

export interface Adapter {
  transcript: Transcript
  rpc: Rpc
  summarizer: Summarizer
}

type ModelRef = StoredSession["model"]

/** A session with no model of its own has not been switched to another. */
const isSameModel = (made: ModelRef, now: ModelRef): boolean =>
  !now || (made?.providerID === now.providerID && made.id === now.id)

const readSessionInfo = ({ parentID, fork, time, model, agent }: StoredSession): SessionInfo => ({
  subagent: Boolean(parentID),
  fork: fork && { parent: fork.sessionID, at: time.created },
  model: model && `${model.providerID}/${model.id}`,
  agent,
})

function readHistory(
  session: StoredSession,
  rows: readonly Row[],
  archive: Archive,
  tools: ToolRows,
  known?: Conversation,
): History {
  const stored = readRows(rows, tools, { info: readSessionInfo(session), lastRead: known })
  const checkpoint = rows.find(isCheckpoint)
  if (!checkpoint) return { all: stored, current: stored }
  const earlier = archive.before(checkpoint, tools, known)
  const all = [...earlier.messages, ...stored]
  if (!isNative(checkpoint) || isSameModel(checkpoint.model, session.model))
    return { all, current: withTail(stored, keptTail(earlier, hostTailText(checkpoint), tools)) }
  const { messages, checkpoint: own } = revive(all)
  return { all, current: withTail(messages, own ? keptTail(archive.before(own, tools), "", tools) : []) }
}

export const createHost = (
  context: PluginContext,
  store: Store,
  { transcript, rpc, summarizer }: Adapter,
  tools: ToolRows,
): Host => ({
  info: async (id) => readSessionInfo(await context.session.get(sessionRef(id))),

  async history(id, known): Promise<History> {
    const [session, rows] = await Promise.all([
      context.session.get(sessionRef(id)),
      context.session.context(sessionRef(id)),
    ])
    const archive = new Archive(store.originals(id))
    const read = (some: readonly Row[]): History => readHistory(session, some, archive, tools, known)
    if (!session.revert) return read(rows)
    // Undone rows are still stored, with no mark, until the next prompt.
    const cut = rows.findIndex((row) => row.id === session.revert?.messageID)
    if (cut >= 0) return { ...read(rows.slice(0, cut)), isUndoPending: true }
    // The undo reaches past a compaction. A fork's archive has its parent's ids, so there nothing is known to stand.
    const { all } = read(rows)
    const standing = all.slice(
      0,
      Math.max(
        0,
        all.findIndex((message) => message.id === session.revert?.messageID),
      ),
    )
    return { all: standing, current: revive(standing).messages, isUndoPending: true }
  },

  model: (name) => findModel(context, name),

  complete: (completion) => summarizer.complete(completion),

  notify: (id, notice, where) => (where === "chat" ? transcript.add(id, notice.text) : rpc.notify(id, notice)),

  publish: (id, status) => rpc.publish(id, status),

  mcpTools: () => listMcpTools(context),

  project: createProject(context, transcript),
})
