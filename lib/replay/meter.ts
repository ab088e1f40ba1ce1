// Bills the requests of one replay, as the provider would.
import type { Usage } from "../conversation/message.ts"
import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { describeCache, weighInput, weighUsage } from "../cost/cache.ts"
import { type Model, pricesAt } from "../cost/model.ts"
import { addCounts } from "../text/values.ts"
import { type Piece, PromptCache } from "./prompt-cache.ts"
import type { ReportedCache } from "./reported.ts"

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
  /** What a cache would have taken off that, where the provider never reported one. */
  unreportedCacheUsd: number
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
  unreportedCacheUsd: 0,
  peakTokens: 0,
})

export const addTotals = (a: Totals, b: Totals): Totals => ({
  ...addCounts(a, b),
  peakTokens: Math.max(a.peakTokens, b.peakTokens),
})

export interface Exchange {
  /** With the user's settings applied. */
  model: Model
  output: ProviderTokens
}

/** `held` is what a cache that lost nothing would hold. Other sessions keep the frame warm, even at the first request. */
const cachedAsReported = (held: ProviderTokens, frame: ProviderTokens, reported: ReportedCache): ProviderTokens =>
  Math.round(frame * reported.frame + Math.max(0, held - frame) * reported.conversation)

export class Meter {
  bill = noTotals()
  readonly #cache = new PromptCache()
  #reported?: ReportedCache

  /** What the provider reported at this point of the recording. It goes for the next request. */
  follow(reported: ReportedCache | undefined): void {
    this.#reported = reported
  }

  /** Bills one of the session's own requests, and returns the counts that the provider would report. */
  send(pieces: readonly Piece[], exchange: Exchange, now: number): Required<Usage> {
    const { model } = exchange
    const input = sum(pieces, ({ tokens }) => tokens)
    const cache = describeCache(model, input)
    const isSilent = this.#reported !== undefined && !this.#reported.everHit && !this.#reported.everWritten
    // The user's word settles whether a provider that reports no cache has one.
    const reported = isSilent && model.cacheMinutes !== undefined ? undefined : this.#reported
    // A cache that works is warm again after one request. One that never does stays as it was reported.
    if (reported?.everHit) this.#reported = undefined

    const lifetimeMs = reported?.everHit ? Number.POSITIVE_INFINITY : cache.lifetimeMs
    const held = model.cacheMinutes === 0 ? 0 : this.#cache.send(pieces, { ...cache, lifetimeMs }, now)
    const cached = reported ? cachedAsReported(held, pieces[0]?.tokens ?? 0, reported) : held
    const weighted = weighUsage(input, cached, reported?.written ?? 1, cache)
    this.#charge(exchange, input, weighted, reported && isSilent ? weighted - weighInput(input, held, cache) : 0)
    // Only a provider that charges for writes counts them.
    return { input, cached, written: cache.write > 1 ? Math.round((input - cached) * (reported?.written ?? 1)) : 0 }
  }

  /** A request to a summariser, which shares no prefix with the session. */
  sendUncached(size: ProviderTokens, exchange: Exchange): void {
    this.#charge(exchange, size, size)
  }

  #charge({ model, output }: Exchange, input: ProviderTokens, weighted: number, discount = 0): void {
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
      unreportedCacheUsd: (discount * prices.input) / 1e6,
      peakTokens: input,
    })
  }
}
