import { BINDING_CLAUDE, isLocal, mayBindReasoning, versionIn } from "../../cost/families.ts"
import { type HostPrices, type Model, readPrices, splitModelName, unknownModel } from "../../cost/model.ts"
import { isRecord } from "../../text/values.ts"
import { matchesName } from "../../text/wildcard.ts"
import type { Api } from "./api.ts"

export interface HostModel {
  id: string
  providerID: string
  api?: { id?: string; url?: string; npm?: string }
  options?: Record<string, unknown>
  limit: { context: number; input?: number; output: number }
  cost?: HostPrices & { tiers?: (HostPrices & { tier: { size: number } })[]; experimentalOver200K?: HostPrices }
}

interface Provider {
  id: string
  options?: { baseURL?: unknown }
  models: Record<string, HostModel | undefined>
}

interface Agent {
  name: string
  permission: { permission: string; action: string }[]
}

/** The host's models and agents. They do not change while it runs. */
export class ModelCatalog {
  /** The user's `compaction.reserved`. */
  reserved?: number
  readonly #api: Api
  readonly #known = new Map<string, Model>()
  #agents?: Agent[]

  constructor(api: Api) {
    this.#api = api
  }

  async model(name: string): Promise<Model> {
    const known = this.#known.get(name)
    if (known) return known
    const { providerID, modelID } = splitModelName(name)
    const { providers } = await this.#api<{ providers: Provider[] }>("get", "/config/providers")
    const provider = providers.find(({ id }) => id === providerID)
    const found = provider?.models[modelID]
    return found ? this.learn(found, provider.options?.baseURL) : unknownModel(name)
  }

  async allows(agent: string | undefined, tool: string): Promise<boolean> {
    this.#agents ??= await this.#api<Agent[]>("get", "/agent")
    const rules = this.#agents.find(({ name }) => name === agent)?.permission ?? []
    return rules.findLast(({ permission }) => matchesName(permission, tool))?.action !== "deny"
  }

  /** The host also hands a model to some hooks, which serves when its API does not answer. */
  learn(found: HostModel, address?: unknown): Model {
    const { id, providerID, api, limit, cost } = found
    const name = `${providerID}/${id}`
    const prices = readPrices(cost)
    const model = this.#known.get(name) ?? {
      name,
      apiID: api?.id,
      window: limit.context,
      compactsAt: compactsAt(limit, this.reserved),
      prices,
      tiers: readTiers(cost),
      local: isLocal(name, address ?? api?.url, prices.input),
      bindsReasoning: mayBindReasoning(api?.id ?? id, api?.npm ?? "") && !dropsStaleReasoning(found),
    }
    this.#known.set(name, model)
    return model
  }
}

function readTiers({ tiers = [], experimentalOver200K: older }: HostModel["cost"] = {}): Model["tiers"] {
  if (!tiers.length && older) return [{ above: 200_000, prices: readPrices(older) }]
  return tiers.map((tier) => ({ above: tier.tier.size, prices: readPrices(tier) }))
}

/** The host's own rule for asking the provider to drop thinking that an edit has made invalid. */
function dropsStaleReasoning({ id, api, options }: HostModel): boolean {
  const apiID = api?.id ?? id
  const thinking = options?.thinking ?? options?.reasoningConfig
  const binding = isRecord(thinking) ? thinking.blockBinding : undefined
  if (binding !== undefined) return JSON.stringify(binding).includes("drop_block")
  const version = versionIn(apiID, "claude") ?? 0
  const isExempt = version === BINDING_CLAUDE && /mythos/i.test(apiID)
  return (
    version >= BINDING_CLAUDE &&
    !isExempt &&
    /^@ai-sdk\/(anthropic|google-vertex\/anthropic|amazon-bedrock)$/.test(api?.npm ?? "")
  )
}

/** The host's own rule. */
export function compactsAt({ context, input, output }: HostModel["limit"], reserved?: number): number {
  const mostOutput = Number(process.env.OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX) || 32_000
  const reply = Math.min(output, mostOutput) || mostOutput
  const usable = input ? input - (reserved ?? Math.min(20_000, reply)) : context - reply
  // A small window with no output limit set leaves the host's rule at zero; the window itself still binds.
  return usable > 0 ? usable : Math.round(context * 0.75)
}
