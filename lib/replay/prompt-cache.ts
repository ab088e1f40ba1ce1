import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import type { Cache } from "../cost/cache.ts"
import { LOOKBACK } from "../cost/forecast.ts"

/** A part of a request that is cached whole or not at all. The first is the system prompt with the tools. */
export interface Piece {
  /** Equal for equal content. */
  id: string
  tokens: ProviderTokens
  /** How many messages it makes on the wire. */
  messages: number
}

export type CacheRules = Pick<Cache, "read" | "write" | "breakpoints" | "lifetimeMs">

/** A provider's prompt cache, as one session sees it. */
export class PromptCache {
  #held: readonly Piece[] = []
  #usedAt = 0

  /** Takes the next request, and returns how much of it is read from the cache. */
  send(pieces: readonly Piece[], { breakpoints, lifetimeMs }: CacheRules, now: number): ProviderTokens {
    const held = now - this.#usedAt > lifetimeMs ? [] : this.#held
    this.#held = pieces
    this.#usedAt = now
    const edit = held.findIndex(({ id }, index) => id !== pieces[index]?.id)
    const isTooFarBack = breakpoints && edit > 0 && sum(pieces.slice(edit), ({ messages }) => messages) > LOOKBACK
    const kept = edit < 0 ? held.length : isTooFarBack ? 1 : edit
    return sum(pieces.slice(0, kept), ({ tokens }) => tokens)
  }
}

/** What a request costs, in tokens of plain input. */
export const weighInput = (tokens: ProviderTokens, cached: ProviderTokens, { read, write }: CacheRules): number =>
  cached * read + (tokens - cached) * write
