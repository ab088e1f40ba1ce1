import { BINDING_CLAUDE, bindsReasoning, familyOf, isLocal, versionIn } from "../../cost/families.ts"
import { type HostPrices, type Model, readPrices, splitModelName, unknownModel } from "../../cost/model.ts"
import { isRecord } from "../../text/values.ts"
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

const HOUR_MS = 3_600_000

/** The host's models. They do not change while it runs. */
export class ModelCatalog {
  /** The user's `compaction.reserved`. */
  reserved?: number
  readonly #api: Api
  readonly #known = new Map<string, Model>()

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

  /** The host also hands a model to some hooks, which serves when its API does not answer. */
  learn(found: HostModel, address?: unknown): Model {
    const { id, providerID, api, limit, cost } = found
    const name = `${providerID}/${id}`
    const prices = readPrices(cost)
    const naming = { name, apiID: api?.id }
    const model = this.#known.get(name) ?? {
      ...naming,
      window: limit.context,
      compactsAt: compactsAt(limit, this.reserved),
      prices,
      tiers: readTiers(cost),
      local: isLocal(name, address ?? api?.url, prices.input),
      cacheTtlMs: asksForAnHour(found) ? HOUR_MS : undefined,
      bindsReasoning: !dropsStaleReasoning(found) && bindsReasoning(naming),
      mediaTokens: familyOf(naming)?.mediaTokens,
    }
    this.#known.set(name, model)
    return model
  }
}

function readTiers({ tiers = [], experimentalOver200K: older }: HostModel["cost"] = {}): Model["tiers"] {
  if (!tiers.length && older) return [{ above: 200_000, prices: readPrices(older) }]
  return tiers.map((tier) => ({ above: tier.tier.size, prices: readPrices(tier) }))
}

/** Other SDKs ignore the option. */
const asksForAnHour = ({ api, options }: HostModel): boolean =>
  /anthropic|openrouter/.test(api?.npm ?? "") && isRecord(options?.cacheControl) && options.cacheControl.ttl === "1h"

/** The host's own rule for asking the provider to drop thinking that an edit has made invalid. */
function dropsStaleReasoning({ id, api, options }: HostModel): boolean {
  const apiID = api?.id ?? id
  const thinking = options?.thinking ?? options?.reasoningConfig
  const binding = isRecord(thinking) ? thinking.blockBinding : undefined
  if (binding !== undefined) return JSON.stringify(binding).includes("drop_block")
  const version = (/claude-([a-z]+-)?\d/i.test(apiID) && versionIn(apiID)) || 0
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
