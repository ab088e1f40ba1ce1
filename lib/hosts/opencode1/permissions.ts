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

  /** Gives the rule that decides a permission, which is the last that matches. */
  async rulesFor(sessionID: string, agent?: string): Promise<(permission: string) => Rule | undefined> {
    const get = <Reply>(url: string): Promise<Reply> => withTimeout(TIMEOUT_MS.lookup, this.#api<Reply>("get", url))
    this.#agents ??= await get("/agent")
    const { permission: own = [] } = await get<HostSession>(`/session/${sessionID}`)
    const rules = [...(this.#agents?.find(({ name }) => name === agent)?.permission ?? []), ...own]
    return (wanted) => rules.findLast(({ permission }) => matchesName(permission, wanted))
  }

  /** Throws if the host would say yes without asking, only because some rule allows everything. */
  async requireAsking(sessionID: string, agent: string, permission: string): Promise<void> {
    const rule = (await this.rulesFor(sessionID, agent))(permission)
    if (rule?.action === "allow" && rule.permission !== permission)
      throw new Error(`opencode cannot ask the user here, since its rule "${rule.permission}" allows everything.`)
  }
}
