import type { Config } from "../config/schema.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { familyOf, type MediaTokens } from "./families.ts"

/** US dollars per million tokens; 0 where the catalogue has no price. */
export interface Prices {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
}

/** What the host's catalogue says of a model. */
export interface Model {
  /** "provider/model". */
  name: string
  /** The context window; 0 when the host does not know it. */
  window: ProviderTokens
  /** The request size at which the host starts its own compaction; 0 likewise. */
  compactsAt: ProviderTokens
  /** The host counts a step's results toward that size before we are asked, and not only its request and reply. */
  countsNewResults?: boolean
  prices: Prices
  /** Other prices for the whole of a request that is larger than `above`. */
  tiers?: readonly { above: ProviderTokens; prices: Prices }[]
  local: boolean
  /** The id that goes to the provider, where the user has given the model a name of their own. */
  apiID?: string
  /** The lifetime that the host asks the cache for, and for how long after a turn and how often it warms the cache. */
  cacheTtlMs?: number
  warmingMs?: number
  warmingEveryMs?: number
  /** The user's word on how long the cache lives, which nothing overrides. */
  cacheMinutes?: number
  /**
   * The provider refuses reasoning that was produced under another view, and the host does not ask it to drop such.
   * Unset where the name does not tell, as with a router, and then each step's signature does.
   */
  bindsReasoning?: boolean
  /** Unset for a family whose sizes are not known. */
  mediaTokens?: MediaTokens
}

/** In the shape that both hosts have. */
export interface HostPrices {
  input?: number
  output?: number
  cache?: { read?: number; write?: number }
}

export const readPrices = ({ input = 0, output = 0, cache }: HostPrices = {}): Prices => ({
  input,
  output,
  cacheRead: cache?.read ?? 0,
  cacheWrite: cache?.write ?? 0,
})

export const pricesAt = ({ prices, tiers = [] }: Model, size: ProviderTokens): Prices =>
  tiers.toSorted((a, b) => b.above - a.above).find(({ above }) => size > above)?.prices ?? prices

/** The model as the user's `provider` settings describe it. A price that they set holds at every size. */
export function withSettings(model: Model, { provider }: Config): Model {
  const set = Object.fromEntries(Object.entries(provider.prices).filter(([, price]) => price !== null))
  return {
    ...model,
    prices: { ...model.prices, ...set },
    tiers: model.tiers?.map(({ above, prices }) => ({ above, prices: { ...prices, ...set } })),
    local: provider.local ?? (model.local && !set.input),
    cacheMinutes: provider.cacheMinutes ?? undefined,
  }
}

/** As a subagent has it, since the host warms no subagent's cache. */
export const unwarmed = (model: Model): Model => ({ ...model, warmingMs: undefined })

export const unknownModel = (name: string): Model => ({
  name,
  window: 0,
  compactsAt: 0,
  prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  local: false,
  mediaTokens: familyOf({ name })?.mediaTokens,
})

/** A model id may hold slashes of its own. */
export function splitModelName(name: string): { providerID: string; modelID: string } {
  const slash = name.indexOf("/")
  return { providerID: name.slice(0, slash), modelID: name.slice(slash + 1) }
}
