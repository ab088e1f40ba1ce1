// MCP tools on demand, on a host that shows a plugin neither their schemas nor a list of them.
//
// The host looks up each tool's name in the prompt's `tools` switches, which is how we hear the names and turn tools off.
// Their size is what the provider counts beyond all that we can see of a small request, shared equally among them.

import { join } from "node:path"
import { type McpTool, toolPrefix } from "../../conversation/mcp-tool.ts"
import { type EstimatedTokens, sum } from "../../conversation/tokens.ts"
import { isShown } from "../../pipeline/view.ts"
import { LOAD } from "../../prompts.ts"
import { offerTools } from "../../session/mcp.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import type { Api } from "./api.ts"
import { McpSizes, type ServerConfig } from "./mcp-sizes.ts"
import type { Permissions } from "./permissions.ts"

type Switches = Record<string, boolean>

/** What we use of the user's message that a request answers. */
export interface Prompt {
  id: string
  agent: string
  model: { providerID: string; modelID: string }
  tools?: Switches
}

/** A request that is under way. */
interface Watch {
  prompt: string
  servers: string[]
  isAllowed(name: string): boolean
  /** The MCP tools that the host has asked about, each with whether it was sent. */
  asked: Map<string, boolean>
  /** The request without them. Unset if it is too large for that to be told closely. */
  seen?: EstimatedTokens
}

const LEARNING = {
  /** Our estimate may be a third off, so in a larger conversation the error would rival the tools. */
  mostViewTokens: 6000,
  /** About midway between what providers count for one of our tokens. */
  tokenRatio: 1.15,
  /** More than this for each tool is a provider's odd count. */
  mostPerTool: 3000,
  /** More than our error, so the server has changed its tools, or an odd count misled us. */
  farOff: 8000,
}

/** The host's own, which a server named "list" or "read" would seem to have. */
const RESOURCE_TOOL = /^(list|read)_mcp_resource/

export class McpTools {
  readonly #api: Api
  readonly #permissions: Permissions
  readonly #watches = new WeakMap<Session, Watch>()
  #sizes?: McpSizes

  constructor(api: Api, permissions: Permissions) {
    this.#api = api
    this.#permissions = permissions
  }

  /** Until this is called with a server, nothing here does anything. */
  configure({ store }: Runtime, servers: Record<string, ServerConfig>): void {
    if (Object.keys(servers).length) this.#sizes = new McpSizes(join(store.root, "mcp"), servers)
  }

  get hasServers(): boolean {
    return this.#sizes !== undefined
  }

  async list(sessionID: string, agent?: string): Promise<McpTool[]> {
    return this.#sizes ? (await this.#survey(sessionID, agent)).tools : []
  }

  /** Never rejects. */
  async beforeRequest(
    runtime: Runtime,
    session: Session,
    { id, agent, model, tools: switches }: Prompt,
  ): Promise<void> {
    if (!this.#sizes) return
    const survey = await this.#survey(session.id, agent, switches).catch(() => undefined)
    const { tools = [], servers = [], isAllowed = () => false } = survey ?? {}
    const name = `${model.providerID}/${model.modelID}`
    await offerTools(runtime, session, { tools, model: name, agent, canLoad: isAllowed(LOAD) })
    this.#watches.set(session, { prompt: id, servers, isAllowed, asked: new Map() })
  }

  /** Turns off what this request goes without. `frame` is its system prompt and the tools that are `builtIn`. */
  switchTools(
    session: Session,
    prompt: Prompt,
    frame: EstimatedTokens | undefined,
    builtIn: (name: string) => boolean,
  ): void {
    const watch = this.#watches.get(session)
    const off = new Set(session.toolOffer?.hidden.map(({ name }) => name) ?? [LOAD])
    const lookUp = (target: object, name: string | symbol): unknown => {
      if (typeof name !== "string" || name in target) return Reflect.get(target, name)
      if (watch && !builtIn(name) && !RESOURCE_TOOL.test(name))
        watch.asked.set(name, !off.has(name) && watch.isAllowed(name))
      return off.has(name) ? false : undefined
    }
    // As the prototype, it leaves a plain object that the host can copy or store, with only the user's own switches.
    const own = Object.entries(prompt.tools ?? {}).filter(([name, isOn]) => !isOn || !off.has(name))
    prompt.tools = Object.setPrototypeOf(Object.fromEntries(own), new Proxy({}, { get: lookUp }))

    const { view = [], viewTokens = Number.POSITIVE_INFINITY } = session.lastGood ?? {}
    const hasMedia = view
      .filter(isShown)
      .some(({ message }) => [message, ...message.calls].some(({ media }) => media.length))
    if (watch && frame && viewTokens <= LEARNING.mostViewTokens && !hasMedia) watch.seen = frame + viewTokens
  }

  /** The step that answers `prompt` has ended, and the provider has counted its request. */
  learn(session: Session, prompt: string, count: number): void {
    const [sizes, watch] = [this.#sizes, this.#watches.get(session)]
    if (!sizes || watch?.prompt !== prompt || !watch.asked.size) return
    this.#watches.delete(session)
    const tools = [...watch.asked].flatMap(([name, wasSent]) => {
      const server = serverOf(name, watch.servers)
      return server === undefined ? [] : { name, server, wasSent, tokens: sizes.get(server)[name] ?? null }
    })
    if (count > 0 && watch.seen !== undefined) {
      const sent = tools.filter(({ wasSent }) => wasSent)
      shareOut(count / LEARNING.tokenRatio - watch.seen, sent, !session.toolOffer)
    }
    for (const server of watch.servers) {
      const own = tools.filter((tool) => tool.server === server)
      sizes.set(server, Object.fromEntries(own.map(({ name, tokens }) => [name, tokens])))
    }
  }

  async #survey(
    sessionID: string,
    agent?: string,
    switches?: Switches,
  ): Promise<Pick<Watch, "servers" | "isAllowed"> & { tools: McpTool[] }> {
    const [statuses, ruleFor] = await Promise.all([
      withTimeout(TIMEOUT_MS.lookup, this.#api<Record<string, { status: string }>>("get", "/mcp")),
      this.#permissions.rulesFor(sessionID, agent),
    ])
    const servers = Object.keys(statuses).filter((server) => statuses[server]?.status === "connected")
    const off = new Set(Object.entries(switches ?? {}).flatMap(([name, isOn]) => (isOn ? [] : name)))
    const isAllowed = (name: string): boolean => !off.has(name) && ruleFor(name)?.action !== "deny"
    const tools = servers.flatMap((server) =>
      Object.entries(this.#sizes?.get(server) ?? {}).map(([name, tokens]) => ({
        name,
        server,
        tokens: tokens ?? undefined,
      })),
    )
    return { servers, isAllowed, tools: tools.filter(({ name }) => isAllowed(name)) }
  }
}

/** Gives the tools of unknown size what the others leave of `total`. If `isAll` was sent, it also corrects a size that is far off. */
function shareOut(total: EstimatedTokens, sent: { tokens: number | null }[], isAll: boolean): void {
  const unknown = sent.filter(({ tokens }) => tokens === null)
  const rest = total - sum(sent, ({ tokens }) => tokens ?? 0)
  const isFarOff = isAll && !unknown.length && Math.abs(rest) > LEARNING.farOff
  const [tools, tokens] = isFarOff ? [sent, total] : [unknown, rest]
  const share = Math.max(0, Math.round(tokens / tools.length))
  if (share <= LEARNING.mostPerTool) for (const tool of tools) tool.tokens = share
}

/** The longest name wins, as "docs_api" must over "docs". */
const serverOf = (tool: string, servers: readonly string[]): string | undefined =>
  servers.filter((server) => tool.startsWith(toolPrefix(server))).sort((a, b) => b.length - a.length)[0]
