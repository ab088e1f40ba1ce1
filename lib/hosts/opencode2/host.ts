import type { Store } from "../../ledger/store.ts"
import { isLocal, type Model, splitModelName, unknownModel } from "../../policy/model.ts"
import type { History, Host } from "../../session/host.ts"
import { Archive } from "./archive.ts"
import { tailOf, withTail } from "./checkpoint.ts"
import { type Context, isCheckpoint, readRows } from "./rows.ts"
import type { Terminal } from "./terminal.ts"
import { sessionRef, type Transcript } from "./transcript.ts"

type Generate = Parameters<Context["generate"]["text"]>[0]

export const createHost = (context: Context, store: Store, transcript: Transcript, terminal: Terminal): Host => ({
  async info(id) {
    const { parentID, fork, time, model } = await context.session.get(sessionRef(id))
    return {
      subagent: Boolean(parentID),
      fork: fork && { parent: fork.sessionID, at: time.created },
      model: model && `${model.providerID}/${model.id}`,
    }
  },

  async history(id): Promise<History> {
    const rows = await context.session.context(sessionRef(id))
    const stored = readRows(rows)
    const checkpoint = rows.find(isCheckpoint)
    if (!checkpoint) return { all: stored, current: stored }
    const earlier = new Archive(store.originals(id)).before(checkpoint)
    return { all: [...earlier.messages, ...stored], current: withTail(stored, tailOf(earlier) ?? []) }
  },

  model: (name) => modelOf(context, name),

  complete({ model, system, prompt, signal }) {
    const { providerID, modelID: id } = splitModelName(model.name)
    return context.generate.text({ prompt: `${system}\n\n${prompt}`, model: { providerID, id } } as Generate, {
      signal,
    })
  },

  notify: (id, notice, where) => (where === "chat" ? transcript.add(id, notice.text) : terminal.notify(id, notice)),

  publish: (id, status) => terminal.publish(id, status),
})

async function modelOf(context: Context, name: string): Promise<Model> {
  const found = (await context.model.list()).data.find(({ providerID, id }) => `${providerID}/${id}` === name)
  if (!found) return unknownModel(name)
  const { input = 0, output = 0, cache } = found.cost[0] ?? {}
  return {
    name,
    window: found.limit.context,
    compactsAt: compactsAt(found.limit.input || found.limit.context),
    prices: { input, output, cacheRead: cache?.read ?? 0, cacheWrite: cache?.write ?? 0 },
    local: isLocal(found.providerID, found.settings?.baseURL, input),
  }
}

/** The host's own rule. */
export const compactsAt = (window: number): number =>
  Math.floor(window - Math.max(window * 0.15, window >= 32_000 ? 16_000 : 0))
