// The plugin's core on an opencode 1 that lives in memory: thousands of requests a second, for properties and long runs.

import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { servePanel } from "../../../lib/commands/panel.ts"
import { runCommand } from "../../../lib/commands/run.ts"
import { configSchema } from "../../../lib/config/schema.ts"
import { resolvePath } from "../../../lib/conversation/paths.ts"
import { read, readHistory } from "../../../lib/hosts/opencode1/read.ts"
import { write } from "../../../lib/hosts/opencode1/write.ts"
import { Store } from "../../../lib/ledger/store.ts"
import { PromptCache } from "../../../lib/replay/prompt-cache.ts"
import { offerText, systemText, toolsLeftOut } from "../../../lib/session/frame.ts"
import { viewForRequest } from "../../../lib/session/request.ts"
import { createRuntime } from "../../../lib/session/runtime.ts"
import { viewForSideRequest } from "../../../lib/session/side-request.ts"
import { compress } from "../../../lib/tools/compress.ts"
import { loadTools } from "../../../lib/tools/load.ts"
import { recall } from "../../../lib/tools/recall.ts"
import { cachePieces } from "../real/chat.js"
import { requestOf } from "./wire.js"

const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }

export const modelWith = ({ name = "mock/m", window = 200_000, ...rest } = {}) => ({
  name,
  window,
  compactsAt: Math.max(0, window - 4000),
  prices: PRICES,
  local: false,
  ...rest,
})

/** `reload` gives settings from files, in place of `dcp`. `frame` is in estimated tokens; the provider counts `tokenRatio` for each. `hiddenFrame` is never shown to the plugin. */
export function createWorld({
  dcp = {},
  models = [],
  tokenRatio = 1,
  frame = 2000,
  hiddenFrame = 0,
  stages,
  workspace,
  reload,
  realDisk = false,
  ...model
} = {}) {
  const folder = mkdtempSync(join(tmpdir(), "dcp-world-"))
  const catalogue = [modelWith(model), ...models]
  const sessions = new Map()
  let serial = 0
  let clock = Date.now()

  const world = {
    folder,
    tokenRatio,
    frame: frame + hiddenFrame,
    sessions,
    /** The disk, by path. A scripted call's `onDisk` changes it as the call runs. */
    files: new Map(),
    notices: [],
    completions: [],
    summarizer: () => "## Goal\nMODEL-SUMMARY of earlier work.",
    nextID: () => ++serial,
    nextTime() {
      clock += world.tick
      return clock
    },
    /** The milliseconds between two messages. */
    tick: 1,
    pause(minutes) {
      clock += minutes * 60_000
    },
    /** How many of a request's tokens the provider read from its cache. By default, what one with breakpoints would hold. */
    cached(request, _before, { cache }) {
      const pieces = cachePieces(request.frame, request.messages, world.tokenRatio)
      return Math.min(request.tokens, Math.floor(cache.send(pieces, { breakpoints: true, lifetimeMs: Infinity }, 0)))
    },
    host: {
      info: async (id) => ({
        subagent: false,
        fork: sessions.get(id).origin,
        model: sessions.get(id).model,
        agent: sessions.get(id).agent,
      }),
      history: async (id, known) =>
        readHistory(sessions.get(id).stored, world.runtime.config.toolActions, undefined, known),
      model: async (name) => catalogue.find((one) => one.name === name) ?? modelWith({ name }),
      async complete(completion) {
        world.completions.push(completion)
        const reply = await world.summarizer(completion)
        return { usd: 0.01, ...(typeof reply === "string" ? { text: reply } : reply) }
      },
      notify: async (sessionID, notice, where) => void world.notices.push({ sessionID, where, ...notice }),
      publish: async () => {},
      project: {
        sessions: async () =>
          [...sessions.values()].map(({ id, title = id, parent, stored }) => {
            const updated = stored.at(-1)?.info.time.created ?? 0
            return { id, title, parent, updated, version: `${updated}` }
          }),
        create: async (_like, title) => Object.assign(world.session(), { title }).id,
        remove: async (id) => sessions.delete(id),
        post: async (id, text) => sessions.get(id).user(text).info.id,
      },
    },
    /** A new process on the same data folder. */
    boot() {
      const loaded = reload?.() ?? { config: configSchema.parse(dcp), files: [], faults: [], inert: [] }
      return createRuntime({
        host: world.host,
        store: new Store(join(folder, "dcp")),
        loaded,
        reload,
        stages,
        workspace,
        readFile: realDisk ? undefined : (path) => world.files.get(path),
        now: () => clock,
      })
    },
    restart() {
      world.stop()
      world.runtime = world.boot()
    },
    stop() {
      // A process that has died publishes nothing more.
      for (const id of sessions.keys()) Object.assign(world.runtime.sessions.peek(id) ?? {}, { deleted: true })
      world.runtime.sessions.close()
    },
    session(stored = [], origin = undefined) {
      const frames = { tokens: frame, seen: hiddenFrame ? "part" : "all" }
      const session = new FakeSession(world, { stored, origin, model: catalogue[0].name, frame: frames })
      sessions.set(session.id, session)
      return session
    },
    close() {
      world.stop()
      rmSync(folder, { recursive: true, force: true })
    },
  }
  world.runtime = world.boot()
  return world
}

class FakeSession {
  requests = []
  cache = new PromptCache()
  agent = "build"
  /** Our tools that the agent may not use. */
  denied = []
  /** The host's MCP tools, each with its size. */
  mcp = []
  /** The ids of the messages that an undo, or the fork that made this session, has cut off. */
  undoneIDs = new Set()
  deletedIDs = []

  constructor(world, fields) {
    Object.assign(this, { world, id: `ses_${world.nextID()}`, ...fields })
  }

  get state() {
    return this.world.runtime.sessions.get(this.id)
  }

  get ledger() {
    this.state.journal.refresh()
    return this.state.ledger
  }

  /** The list that the host would hand to the transform. */
  list() {
    const start = this.stored.findLastIndex(
      ({ info, parts }) => info.role === "user" && parts[0]?.type === "compaction",
    )
    if (start < 0) return this.stored
    const tailStart = this.stored.findIndex(({ info }) => info.id === this.stored[start].parts[0].tail_start_id)
    const tail = tailStart < 0 ? [] : this.stored.slice(tailStart, start)
    return [...this.stored.slice(start, start + 2), ...tail, ...this.stored.slice(start + 2)]
  }

  add(role, parts, more = {}) {
    const [providerID, modelID] = this.model.split("/")
    const who = role === "user" ? { model: { providerID, modelID } } : { providerID, modelID }
    const time = { created: this.world.nextTime() }
    const message = {
      info: { id: `msg_${this.world.nextID()}`, sessionID: this.id, role, time, ...who, ...more },
      parts,
    }
    this.stored.push(message)
    return message
  }

  user(text, ...parts) {
    return this.add("user", [{ type: "text", text }, ...parts])
  }

  /** Sends the session as it stands. */
  async request(runtime = this.world.runtime) {
    const { conversation, sourceOf } = read(this.list(), runtime.config.toolActions, runtime.sessions.get(this.id))
    const input = {
      conversation,
      model: this.model,
      agent: this.agent,
      frame: this.frame,
      offers: async (tool) => !this.denied.includes(tool),
    }
    const state = runtime.sessions.get(this.id)
    state.hostTools = { mcp: this.mcp, others: ["bash", "dcp_tools"], version: "" }
    const view = await viewForRequest(runtime, state, input)
    const tools = this.mcp.filter(({ name, hostDefers }) => !hostDefers && !toolsLeftOut(state).includes(name))
    const frame = tools.reduce((all, { tokens = 0 }) => all + tokens, this.world.frame + offerText(state).length / 4)
    const request = {
      ...requestOf(write(view, { conversation, sourceOf }), { ...this.world, frame }),
      frame,
      tools: tools.map(({ name }) => name),
      view,
      system: systemText(runtime, runtime.sessions.get(this.id)),
    }
    this.requests.push(request)
    return request
  }

  /** One model step: `{ text, reasoning, calls }`, or a single call `{ tool, args, output | error }`, or a function to one. */
  async step(script = { text: "done" }) {
    const request = await this.request()
    const reply = typeof script === "function" ? await script(request) : script
    const parts = [
      ...(reply.reasoning ? [{ type: "reasoning", text: reply.reasoning }] : []),
      ...(reply.text === undefined ? [] : [{ type: "text", text: reply.text }]),
    ]
    for (const call of reply.calls ?? (reply.tool ? [reply] : [])) parts.push(await this.#run(call))
    const read = this.world.cached(request, this.requests.at(-2), this)
    const tokens = { input: 0, reasoning: reply.reasoningTokens, cache: { read, write: request.tokens - read } }
    return this.add("assistant", parts, { tokens })
  }

  /** One user turn, closed with a plain reply unless the last step is one. Returns its last request. */
  async say(text, ...steps) {
    this.user(text)
    for (const step of steps) await this.step(step)
    if (!steps.length || this.stored.at(-1).parts.some(({ type }) => type === "tool")) await this.step()
    return this.requests.at(-1)
  }

  async #run({
    id = `call_${this.world.nextID()}`,
    tool,
    args = {},
    output = "",
    error,
    attachments,
    metadata,
    onDisk,
  }) {
    const { runtime, files } = this.world
    onDisk?.(files, (path) => resolvePath(runtime.workspace, path))
    const state = { input: args, time: {}, metadata }
    try {
      if (error !== undefined) throw new Error(error)
      const ours = {
        compress: async () => {
          const { text, carried } = await compress(runtime, this.state, args, async () => {})
          state.metadata = { dcp: carried }
          return text
        },
        dcp_tools: () => loadTools(this.state, args),
        dcp_recall: async () => (await recall(runtime, this.state, args)).text,
      }
      Object.assign(state, { status: "completed", output: (await ours[tool]?.()) ?? output, attachments })
    } catch ({ message }) {
      Object.assign(state, { status: "error", error: message })
    }
    return { type: "tool", tool, callID: id, state }
  }

  /** Native compaction that keeps the last `keep` messages. Returns what its summariser was given. */
  async compact(keep = 0) {
    const talk = this.list().filter(({ info, parts }) => !info.summary && parts[0]?.type !== "compaction")
    const previous = this.stored.findLastIndex(({ info }) => info.summary)
    const tail = keep ? talk.slice(-keep).filter((message) => this.stored.indexOf(message) > previous) : []
    const { conversation, sourceOf } = read(talk.slice(0, talk.length - tail.length), {})
    const view = await viewForSideRequest(this.world.runtime, this.state, conversation, {
      partial: true,
      model: this.model,
    })
    const { info } = this.add("user", [{ type: "compaction", tail_start_id: tail[0]?.info.id }])
    this.add("assistant", [{ type: "text", text: "NATIVE-SUMMARY" }], {
      summary: true,
      finish: "stop",
      parentID: info.id,
    })
    return requestOf(write(view, { conversation, sourceOf }), this.world)
  }

  delete(message) {
    this.stored.splice(this.stored.indexOf(message), 1)
    this.deletedIDs.push(message.info.id)
    this.state.forgetHistory()
  }

  /** Deletes the message at `index` and all after it. */
  undo(index) {
    this.undoneIDs = this.#idsCutAt(index)
    this.stored.splice(index)
  }

  /** A cut also passes over the messages that had been deleted after it. */
  #idsCutAt(index) {
    const serial = (id = "") => Number(id.split("_")[1] ?? 0)
    const passed = this.deletedIDs.filter((id) => serial(id) > serial(this.stored[index - 1]?.info.id))
    return new Set([...this.undoneIDs, ...passed, ...this.stored.slice(index).map(({ info }) => info.id)])
  }

  /** Copies the first `length` messages under new ids. */
  fork(length = this.stored.length) {
    const suffix = `_${this.world.nextID()}`
    const renew = (key, value) => (["id", "parentID", "tail_start_id"].includes(key) ? value + suffix : value)
    const origin = { parent: this.id, at: Date.now() }
    const fork = this.world.session(JSON.parse(JSON.stringify(this.stored.slice(0, length)), renew), origin)
    Object.assign(fork, { undoneIDs: this.#idsCutAt(length), deletedIDs: [...this.deletedIDs] })
    this.world.runtime.store.inherit(fork.id, origin.parent)
    return fork
  }

  /** The same messages on another machine, which has no journal of them. */
  exported() {
    return this.world.session(structuredClone(this.stored))
  }

  panel(request) {
    const { runtime } = this.world
    return servePanel(runtime, runtime.sessions.get(this.id), request)
  }

  async command(line) {
    const outcome = await runCommand(this.world.runtime, this.state, line)
    return outcome.report ?? outcome.prompt
  }

  /** The result of the latest tool call. */
  get lastResult() {
    const { state } = this.stored.flatMap(({ parts }) => parts).findLast(({ type }) => type === "tool")
    return state.output ?? state.error
  }
}
