import type { ProviderTokens } from "../conversation/tokens.ts"

/** What the host's catalogue says of a model. */
export interface Model {
  /** "provider/model". */
  name: string
  /** The context window; 0 when the host does not know it. */
  window: ProviderTokens
  /** The request size at which the host starts its own compaction; 0 likewise. */
  compactsAt: ProviderTokens
  /** US dollars per million tokens; 0 where the catalogue has no price. */
  prices: { input: number; output: number; cacheRead: number; cacheWrite: number }
  local: boolean
}

export const unknownModel = (name: string): Model => ({
  name,
  window: 0,
  compactsAt: 0,
  prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  local: false,
})

const LOCAL_PROVIDER = /^(ollama|lm-?studio|vllm|llama\.?-?cpp|local)$/i
const LOCAL_ADDRESS = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|10\.[\d.]+|192\.168\.[\d.]+)([:/]|$)/i

/** A model with a price behind a local address is a proxy to a paid one. */
export const isLocal = (provider: string, address: unknown, inputPrice: number): boolean =>
  inputPrice === 0 && (LOCAL_PROVIDER.test(provider) || (typeof address === "string" && LOCAL_ADDRESS.test(address)))

/** A model id may hold slashes of its own. */
export function splitModelName(name: string): { providerID: string; modelID: string } {
  const slash = name.indexOf("/")
  return { providerID: name.slice(0, slash), modelID: name.slice(slash + 1) }
}
