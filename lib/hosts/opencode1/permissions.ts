import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { matchesName } from "../../text/wildcard.ts"
import type { Api, HostSession, Rule } from "./api.ts"

/** The host's permission rules, as they hold for one agent in one session. */
export class Permissions {
  readonly #api: Api
  /** They do not change while the host runs. */
  #agents?: { name: string; permission: Rule[] }[]

  constructor(api: Api) {
    this.#api = api
  }

  /** By the agent's rules alone, which takes no call to the host after the first. */
  async agentAllows(agent: string | undefined, tool: string): Promise<boolean> {
    return isOffered(await lookUp(this.#rulesOf(agent)), tool)
  }

  async rulesFor(sessionID: string, agent?: string): Promise<Rule[]> {
    const agents = await lookUp(this.#rulesOf(agent))
    const { permission: own = [] } = await lookUp(this.#api<HostSession>("get", `/session/${sessionID}`))
    return [...agents, ...own]
  }

  /** Throws if the host would say yes without asking, only because some rule allows everything. */
  async requireAsking(sessionID: string, agent: string, permission: string): Promise<void> {
    const rules = (await this.rulesFor(sessionID, agent)).filter(({ pattern }) => pattern === "*")
    const rule = decidingRule(rules, permission)
    if (rule?.action === "allow" && rule.permission !== permission)
      throw new Error(`opencode cannot ask the user here, since its rule "${rule.permission}" allows everything.`)
  }

  /** An answer that comes too late still serves the next time. */
  async #rulesOf(agent: string | undefined): Promise<Rule[]> {
    this.#agents ??= await this.#api("get", "/agent")
    return this.#agents?.find(({ name }) => name === agent)?.permission ?? []
  }
}

/** The last that matches. */
const decidingRule = (rules: readonly Rule[], wanted: string): Rule | undefined =>
  rules.findLast(({ permission }) => matchesName(permission, wanted))

/** The host takes a tool away only for a rule that denies all of its uses. */
export function isOffered(rules: readonly Rule[], tool: string): boolean {
  const rule = decidingRule(rules, tool)
  return rule?.action !== "deny" || rule.pattern !== "*"
}

const lookUp = <Reply>(call: Promise<Reply>): Promise<Reply> => withTimeout(TIMEOUT_MS.lookup, call)
