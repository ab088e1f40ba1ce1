// What the requests on the wire cost, in plain input tokens. A token is four characters, and the cache stays warm.
import { sum } from "../lib/conversation/tokens.ts"
import { type Cache, weighInput } from "../lib/cost/cache.ts"
import { type Piece, PromptCache } from "../lib/replay/prompt-cache.ts"
import type { Rig, WireMessage, WireRequest } from "./host.ts"

export const CACHES = {
  breakpoint: { write: 1.25, read: 0.1, breakpoints: true, lifetimeMs: Number.POSITIVE_INFINITY },
  prefix: { write: 1, read: 0.1, breakpoints: false, lifetimeMs: Number.POSITIVE_INFINITY },
} satisfies Record<string, Cache>

/** As a multiple of plain input. */
const OUTPUT_PRICE = 5

export interface Measures {
  breakpoint: number
  prefix: number
  tokens: number
  peak: number
  invalid: number
  /** The sizes of the session's own requests, in order. */
  sizes: number[]
}

/**
 * As Anthropic counts them: parallel calls are one block, and so are their results, which are counted with the calls.
 */
function contentBlocks({ role, content, reasoning_content, tool_calls }: WireMessage): number {
  return role === "tool" ? 0 : (reasoning_content ? 1 : 0) + (content ? 1 : 0) + (tool_calls ? 2 : 0)
}

function toPiece(unit: unknown, blocks: number): Piece {
  const id = JSON.stringify(unit)
  return { id, tokens: id.length / 4, blocks }
}

const toPieces = ({ tools, messages: [system, ...rest] }: WireRequest["body"]): Piece[] => [
  toPiece([tools, system], 1),
  ...rest.map((message) => toPiece(message, contentBlocks(message))),
]

/** What a provider with such a cache reports with each reply. The plugin goes by that, as it would by a real one's. */
export function reportingCache(rules: Cache): Rig["provider"]["usage"] {
  const cache = new PromptCache()
  return ({ main, body, tokens }) => ({
    input: tokens,
    cached: main ? Math.min(tokens, Math.floor(cache.send(toPieces(body), rules, 0))) : 0,
  })
}

/** Output is billed only where it depends on the plugin: compress calls, and side requests such as summaries. */
export function bill(requests: readonly WireRequest[], rules: Cache): number {
  const cache = new PromptCache()
  return sum(requests, ({ main, body, tokens, output = 0, compresses }) => {
    const input = main ? weighInput(tokens, cache.send(toPieces(body), rules, 0), rules) : tokens
    return input + (!main || compresses ? output * OUTPUT_PRICE : 0)
  })
}

export const measure = (requests: readonly WireRequest[]): Measures => ({
  breakpoint: bill(requests, CACHES.breakpoint),
  prefix: bill(requests, CACHES.prefix),
  tokens: sum(requests, ({ tokens }) => tokens),
  peak: Math.max(...requests.map(({ tokens }) => tokens)),
  invalid: requests.filter(({ invalid, overflow }) => invalid || overflow).length,
  sizes: requests.filter(({ main }) => main).map(({ tokens }) => tokens),
})
