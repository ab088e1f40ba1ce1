// MCP tools on demand, on a host that shows a plugin neither their schemas nor a list of them.
//
// The host looks up each tool's name in the prompt's `tools` switches, which is how we hear the names and turn tools off.
// That is after the messages have passed us, so a request is decided on what the ones before it have shown.

import { type HostTools, type McpTool, toolPrefix } from "../../conversation/mcp-tool.ts"
import { noteTools, toolsLeftOut } from "../../session/frame.ts"
import type { Session } from "../../session/session.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import type { Api } from "./api.ts"
import type { McpSizes, Sizes } from "./mcp-sizes.ts"
import { isOffered, type Permissions } from "./permissions.ts"
import { readNextRequest } from "./schemas.ts"

type Switches = Record<string, boolean>

/** What we use of the user's message that a request answers. */
export interface Prompt {
  agent: string
  tools?: Switches
}

/** The servers that are connected, and the tools that a request may have. */
interface Survey {
  servers: string[]
  switches: Switches
  isAllowed(name: string): boolean
}

/** The host's own, which a server named "list" or "read" would seem to have. */
const RESOURCE_TOOL = /^(list|read)_mcp_resource/
/** The host has this tool only in code mode, where it stands for all of the MCP tools. */
const CODE_MODE_TOOL = "execute"

export class McpTools {
  /** The host's own tools and those of plugins, each with its size. */
  readonly builtIn = new Map<string, number>()
  /** Set once the plugin has started. */
  sizes?: McpSizes
  readonly #api: Api
  readonly #permissions: Permissions
  readonly #surveys = new WeakMap<Session, Survey>()
  /** The tools that this process has read off a request since their server last changed. */
  readonly #measured = new Set<string>()
  /** The servers that say that their tools have changed, and those whose last such word was wrong. */
  readonly #changed = new Set<string>()
  readonly #unreliable = new Set<string>()

  constructor(api: Api, permissions: Permissions) {
    this.#api = api
    this.#permissions = permissions
  }

  async list(sessionID: string, agent?: string): Promise<readonly McpTool[]> {
    return this.#known(await this.#survey(sessionID, agent)).mcp
  }

  /** Never rejects. */
  async beforeRequest(session: Session, { agent, tools }: Prompt): Promise<void> {
    const survey = await this.#survey(session.id, agent, { ...tools }).catch(() => this.#surveys.get(session))
    if (survey) this.#surveys.set(session, survey)
    session.hostTools = survey && this.#known(survey)
  }

  /** Many servers say so as they start, before any request has had their tools. */
  toolsChanged(server: string): void {
    if (this.#measured.size) this.#changed.add(server)
    for (const name of Object.keys(this.sizes?.get(server) ?? {})) this.#measured.delete(name)
  }

  /** Turns off what this request goes without, and learns what it has. */
  switchTools(session: Session, prompt: Prompt): void {
    const off = new Set(toolsLeftOut(session))
    const own = Object.entries(prompt.tools ?? {}).filter(([name, isOn]) => !isOn || !off.has(name))
    const heard = new Set<string>()
    let isHearing = false
    const lookUp = (target: object, name: string | symbol): unknown => {
      if (typeof name !== "string" || name in target) return Reflect.get(target, name)
      // The host asks about all tools in one go. Anything that copies the prompt asks for other names.
      if (!isHearing && this.builtIn.has(name)) {
        isHearing = true
        queueMicrotask(() => this.#hear(session, heard, off))
      }
      heard.add(name)
      return off.has(name) ? false : undefined
    }
    // As the prototype, it leaves a plain object that the host can copy or store, with only the user's own switches.
    prompt.tools = Object.setPrototypeOf(Object.fromEntries(own), new Proxy({}, { get: lookUp }))
  }

  #hear(session: Session, heard: ReadonlySet<string>, off: ReadonlySet<string>): void {
    const survey = this.#surveys.get(session)
    if (!survey || this.builtIn.has(CODE_MODE_TOOL)) return
    const names = [...heard].filter((name) => !this.builtIn.has(name) && !RESOURCE_TOOL.test(name))
    const learn = (read: Sizes): void => {
      for (const server of survey.servers) {
        const known = this.sizes?.get(server)
        // The prompt's own switches have answered for theirs before we were asked.
        const switched = Object.keys(known ?? {}).filter((name) => Object.hasOwn(survey.switches, name))
        const own = [...names.filter((name) => serverOf(name, survey.servers) === server), ...switched].sort()
        if (this.#changed.delete(server))
          this.#unreliable[own.join() === Object.keys(known ?? {}).join() ? "add" : "delete"](server)
        this.sizes?.set(server, Object.fromEntries(own.map((name) => [name, read[name] ?? known?.[name] ?? {}])))
      }
      for (const name of Object.keys(read)) this.#measured.add(name)
      session.hostTools = this.#known(survey)
      try {
        // A fork that has not been opened yet must find its journal empty.
        if (session.lastGood && !session.deleted) noteTools(session, session.ledger.mcp.hidden, true)
      } catch {
        // The next request takes it for a change of the host's.
      }
    }
    learn({})
    const unread = names.filter((name) => !off.has(name) && survey.isAllowed(name) && !this.#measured.has(name))
    if (unread.length) readNextRequest(new Set(unread), learn)
  }

  #known({ servers, isAllowed }: Survey): HostTools {
    const hostDefers = this.builtIn.has(CODE_MODE_TOOL)
    const tools = servers.flatMap((server) =>
      Object.entries(this.sizes?.get(server) ?? {}).map(([name, about]) => ({ name, server, hostDefers, ...about })),
    )
    const isUnheard = (server: string): boolean =>
      !this.sizes?.get(server) || (this.#changed.has(server) && !this.#unreliable.has(server))
    return {
      mcp: tools.filter(({ name }) => isAllowed(name)),
      others: [...this.builtIn.keys()].filter(isAllowed),
      version: hostDefers ? "" : servers.filter(isUnheard).join(),
    }
  }

  async #survey(sessionID: string, agent?: string, switches: Switches = {}): Promise<Survey> {
    if (!this.sizes?.hasServers) return { servers: [], switches, isAllowed: () => true }
    const [statuses, rules] = await Promise.all([
      withTimeout(TIMEOUT_MS.lookup, this.#api<Record<string, { status: string }>>("get", "/mcp")),
      this.#permissions.rulesFor(sessionID, agent),
    ])
    return {
      servers: Object.keys(statuses).filter((server) => statuses[server]?.status === "connected"),
      switches,
      isAllowed: (name) => switches[name] !== false && isOffered(rules, name),
    }
  }
}

/** The longest name wins, as "docs_api" must over "docs". */
const serverOf = (tool: string, servers: readonly string[]): string | undefined =>
  servers.filter((server) => tool.startsWith(toolPrefix(server))).sort((a, b) => b.length - a.length)[0]
