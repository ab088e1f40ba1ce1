// Bills the requests of one replay, as the provider would.
import type { Usage } from "../conversation/message.ts"
import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { describeCache, weighInput } from "../cost/cache.ts"
import { type Model, pricesAt } from "../cost/model.ts"
import { type Piece, PromptCache } from "./prompt-cache.ts"

export interface Totals {
  requests: number
  /** Those of the requests that asked for a summary: the host's compactions, and the plugin's own. */
  summaries: number
  /** All that was sent, cached or not. */
  inputTokens: ProviderTokens
  /** The same, each weighed by the cache's price for it against plain input. It needs no price in dollars. */
  weightedInputTokens: number
  outputTokens: ProviderTokens
  /** US dollars. A model with no price adds nothing. */
  inputUsd: number
  outputUsd: number
  usd: number
  /** The largest request. */
  peakTokens: ProviderTokens
}

export const noTotals = (): Totals => ({
  requests: 0,
  summaries: 0,
  inputTokens: 0,
  weightedInputTokens: 0,
  outputTokens: 0,
  inputUsd: 0,
  outputUsd: 0,
  usd: 0,
  peakTokens: 0,
})

/** Adds two records of numbers, field by field. */
export function addCounts<Counts extends Record<keyof Counts, number>>(a: Counts, b: Counts): Counts {
  const keys = Object.keys(a) as (keyof Counts)[]
  return { ...a, ...Object.fromEntries(keys.map((key) => [key, a[key] + b[key]])) }
}

export const addTotals = (a: Totals, b: Totals): Totals => ({
  ...addCounts(a, b),
  peakTokens: Math.max(a.peakTokens, b.peakTokens),
})

export interface Exchange {
  /** With the user's settings applied. */
  model: Model
  output: ProviderTokens
}

export class Meter {
  bill = noTotals()
  readonly #cache = new PromptCache()

  /** Bills one of the session's own requests, and returns the counts that the provider would report. */
  send(pieces: readonly Piece[], exchange: Exchange, now: number): Required<Usage> {
    const input = sum(pieces, ({ tokens }) => tokens)
    const cache = describeCache(exchange.model, input)
    const cached = exchange.model.cacheMinutes === 0 ? 0 : this.#cache.send(pieces, cache, now)
    this.#charge(exchange, input, weighInput(input, cached, cache))
    // Only a provider that charges for writes counts them.
    return { input, cached, written: cache.write > 1 ? input - cached : 0 }
  }

  /** A request to a summariser, which shares no prefix with the session. */
  sendUncached(size: ProviderTokens, exchange: Exchange): void {
    this.#charge(exchange, size, size)
  }

  #charge({ model, output }: Exchange, input: ProviderTokens, weighted: number): void {
    const prices = pricesAt(model, input)
    const inputUsd = (weighted * prices.input) / 1e6
    const outputUsd = (output * prices.output) / 1e6
    this.bill = addTotals(this.bill, {
      requests: 1,
      summaries: 0,
      inputTokens: input,
      weightedInputTokens: weighted,
      outputTokens: output,
      inputUsd,
      outputUsd,
      usd: inputUsd + outputUsd,
      peakTokens: input,
    })
  }
}
