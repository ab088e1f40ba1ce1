import { isLocal, type Model, splitModelName, unknownModel } from "../../cost/model.ts"
import { matchesName } from "../../text/wildcard.ts"
import type { Api } from "./api.ts"

export interface HostModel {
  id: string
  providerID: string
  api?: { url?: string }
  limit: { context: number; input?: number; output: number }
  cost?: { input: number; output: number; cache?: { read: number; write: number } }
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
  learn({ id, providerID, api, limit, cost }: HostModel, address?: unknown): Model {
    const name = `${providerID}/${id}`
    const { input = 0, output = 0, cache } = cost ?? {}
    const model = this.#known.get(name) ?? {
      name,
      window: limit.context,
      compactsAt: compactsAt(limit, this.reserved),
      prices: { input, output, cacheRead: cache?.read ?? 0, cacheWrite: cache?.write ?? 0 },
      local: isLocal(providerID, address ?? api?.url, input),
    }
    this.#known.set(name, model)
    return model
  }
}

/** The host's own rule. */
export function compactsAt({ context, input, output }: HostModel["limit"], reserved?: number): number {
  const mostOutput = Number(process.env.OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX) || 32_000
  const reply = Math.min(output, mostOutput) || mostOutput
  const usable = input ? input - (reserved ?? Math.min(20_000, reply)) : context - reply
  // A small window with no output limit set leaves the host's rule at zero; the window itself still binds.
  return usable > 0 ? usable : Math.round(context * 0.75)
}
