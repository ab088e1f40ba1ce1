// What can be told of a model from its name and address.

import type { ProviderTokens } from "../conversation/tokens.ts"

/** Prices are multiples of plain input. With no cache, both are 1. */
export interface Cache {
  write: number
  read: number
  /** The cache holds only what earlier requests marked, so an edit far back loses every message before it too. */
  breakpoints: boolean
  /** How many of the latest marks it still finds. Unset where it goes by content blocks instead. */
  lookbackMarks?: number
  lifetimeMs: number
}

/** What a provider bills for the largest image that it takes, and for a page of a PDF. */
export interface MediaTokens {
  image: ProviderTokens
  pdfPage: ProviderTokens
  /** Set where a smaller image costs less: one token for each square with a side of this many pixels. */
  patch?: number
}

export interface Family {
  name: string
  ids: RegExp
  /** The first version that the row is for. An id with no version is taken for the newest. */
  since?: number
  /** Set where the row holds only at the maker's own service. */
  provider?: RegExp
  /** How its cache differs from the usual one. Unset where that depends on who serves it. */
  cache?: Partial<Cache>
  /** Its thinking is signed together with all that precedes it. */
  bindsReasoning?: boolean
  mediaTokens?: MediaTokens
}

const MINUTE = 60_000
const MARKED = { write: 1.25, breakpoints: true }
/** 5.1, as `versionIn` gives it. */
export const BINDING_CLAUDE = 5.01

const CLAUDE = { ids: /claude|opus|sonnet|haiku|fable|mythos/i, cache: { ...MARKED, lifetimeMs: 5 * MINUTE } }
const SHARP_CLAUDE = { ...CLAUDE, mediaTokens: { image: 4784, pdfPage: 2250, patch: 28 } }
const GPT_CACHE = { lookbackMarks: 80 }

/** The first row that fits holds. */
const FAMILIES: readonly Family[] = [
  { name: "DeepSeek", ids: /deepseek/i, provider: /^deepseek/i, cache: { read: 0.02, lifetimeMs: 24 * 60 * MINUTE } },
  // Ahead of Claude, since a fine-tune may carry the name of the model that it learned from.
  {
    name: "other",
    ids: /deepseek|kimi|minimax|glm|qwen|llama|gemma|nemotron|grok|[eiv]stral|palmyra|inkling|gpt-?oss|\b(k\d|mimo|nova)/i,
  },
  { name: "Claude 5.1", ...SHARP_CLAUDE, since: BINDING_CLAUDE, bindsReasoning: true },
  { name: "Claude 4.7", ...SHARP_CLAUDE, since: 4.07 },
  { name: "Claude", ...CLAUDE, mediaTokens: { image: 1568, pdfPage: 2250, patch: 28 } },
  // The aliases for chat and mini still stand for older models.
  {
    name: "GPT-5.6",
    ids: /gpt-\d|gpt-(?!chat|mini)([a-z]+-)*latest/i,
    since: 5.06,
    cache: { ...GPT_CACHE, ...MARKED },
  },
  { name: "GPT", ids: /gpt-|codex/i, cache: GPT_CACHE },
  { name: "Gemini 3", ids: /gemini/i, since: 3, cache: {}, mediaTokens: { image: 1120, pdfPage: 560 } },
  { name: "Gemini", ids: /gemini/i, cache: {}, mediaTokens: { image: 2048, pdfPage: 258 } },
]

/** As in opus-4-5, opus4-5, claude-4.5-opus and gpt-52. A date or a size such as 32k is no minor version. */
const VERSION = /(?:claude|opus|sonnet|haiku|fable|mythos|gpt|gemini)-?(\d)(?:[.-]?(\d{1,2})(?![\dbkm]))?/i

/** Major and minor version as one number that compares rightly, such as 5.01 for 5.1. */
export function versionIn(id: string): number | undefined {
  const [, major, minor = 0] = VERSION.exec(id) ?? []
  return major === undefined ? undefined : (Number(major) * 100 + Number(minor)) / 100
}

export interface Naming {
  /** "provider/model". */
  name: string
  apiID?: string
}

/** By the id that goes to the provider, or else by the name that the user gave the model. */
export function familyOf({ name, apiID = name }: Naming): Family | undefined {
  const rowFor = (id: string): Family | undefined =>
    FAMILIES.find(
      ({ ids, since = 0, provider }) =>
        ids.test(id) && (versionIn(id) ?? since) >= since && (provider?.test(name) ?? true),
    )
  return rowFor(apiID) ?? rowFor(name)
}

export const speaksAnthropic = (sdk: string): boolean => /anthropic|bedrock|messages/i.test(sdk)

/** Whatever the SDK, since gateways hand Claude's signatures back too. Undefined for an alias that says nothing. */
export function bindsReasoning(model: Naming): boolean | undefined {
  const family = familyOf(model)
  return family && (family.bindsReasoning ?? false)
}

const LOCAL_PROVIDER = /^(ollama|lm-?studio|vllm|llama\.?-?cpp|local)$/i
const LOCAL_ADDRESS =
  /^https?:\/\/(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0|10\.[\d.]+|192\.168\.[\d.]+|172\.(1[6-9]|2\d|3[01])\.[\d.]+)([:/]|$)/i

/** Nobody runs these on their own machine. */
const HOSTED_ONLY = /claude|gemini|grok|gpt-\d|codex/i

/**
 * Behind a local address, a model with a price is a proxy to a paid one, and a hosted one a proxy to a subscription.
 */
export const isLocal = (name: string, address: unknown, inputPrice: number): boolean =>
  inputPrice === 0 &&
  (LOCAL_PROVIDER.test(name.split("/")[0] ?? "") ||
    (typeof address === "string" && LOCAL_ADDRESS.test(address) && !HOSTED_ONLY.test(name)))
