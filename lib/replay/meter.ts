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

const noPurposes = () => ({ frame: 0, conversation: 0, caching: 0, summaries: 0, fetchingBack: 0, compactions: 0 })

/** `frame` and `conversation` are at the price of text that the cache has seen, and `caching` is what the rest cost more. */
export type Purpose = keyof ReturnType<typeof noPurposes>
/** Tokens are those of input and output together, each counted alike. */
export type Unit = "usd" | "tokens"
export type Spending = Record<Unit, Record<Purpose, number>>

export const noSpending = (): Spending => ({ usd: noPurposes(), tokens: noPurposes() })

export interface Exchange {
  /** With the user's settings applied. */
  model: Model
  output: ProviderTokens
  /** Unset for what a recorded step needs in any run. */
  inputFor?: Purpose
  outputFor?: Purpose
}

/** A part of a request, and what it weighs in tokens of plain input. */
type Item = [purpose: Purpose, tokens: ProviderTokens, weighted: number]

export class Meter {
  bill = noTotals()
  readonly #cache = new PromptCache()
  #reported?: ReportedCache
  #spent = noSpending()

  /** What has been spent since the last call, by purpose. */
  takeSpending(): Spending {
    const spent = this.#spent
    this.#spent = noSpending()
    return spent
  }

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
    // `held` is what a cache that lost nothing would hold. Other sessions keep the frame warm, even at the first request.
    const frame = pieces[0]?.tokens ?? 0
    const warm = held ? { frame: 1, conversation: 1, ...reported } : { frame: 0, ...reported, conversation: 0 }
    const cached = Math.round(frame * warm.frame + Math.max(0, held - frame) * warm.conversation)
    const weigh = (tokens: number, share: number): number =>
      weighUsage(tokens, tokens * share, reported?.written ?? 1, cache)
    const weighted = weighUsage(input, cached, reported?.written ?? 1, cache)
    const fetched = sum(pieces, ({ tokens, isFetchedBack }) => (isFetchedBack ? tokens : 0))
    const unseen = input - Math.max(held, frame)
    const items: Item[] = [
      ["frame", frame, weigh(frame, warm.frame)],
      ["fetchingBack", fetched, weigh(fetched, warm.conversation)],
      ["caching", 0, weigh(unseen, 0) - weigh(unseen, warm.conversation)],
    ]
    const discount = reported && isSilent ? weighted - weighInput(input, held, cache) : 0
    this.#charge(exchange, input, weighted, discount, exchange.inputFor ? [] : items)
    // Only a provider that charges for writes counts them.
    return { input, cached, written: cache.write > 1 ? Math.round((input - cached) * (reported?.written ?? 1)) : 0 }
  }

  /** A request to a summariser, which shares no prefix with the session. */
  sendUncached(size: ProviderTokens, exchange: Exchange): void {
    this.#charge(exchange, size, size)
  }

  /** What the `items` leave of the request goes to its own purpose. */
  #charge(exchange: Exchange, input: ProviderTokens, weighted: number, discount = 0, items: Item[] = []): void {
    const { model, output, inputFor = "conversation", outputFor = "conversation" } = exchange
    const prices = pricesAt(model, input)
    const inputUsd = (weighted * prices.input) / 1e6
    const outputUsd = (output * prices.output) / 1e6
    const rest: Item = [inputFor, input - sum(items, (item) => item[1]), weighted - sum(items, (item) => item[2])]
    const { usd, tokens } = this.#spent
    for (const [purpose, size, weight] of [...items, rest]) {
      tokens[purpose] += size
      usd[purpose] += (weight * prices.input) / 1e6
    }
    tokens[outputFor] += output
    usd[outputFor] += outputUsd
    this.bill = addTotals(this.bill, {
      requests: 1,
      summaries: inputFor === "summaries" || inputFor === "compactions" ? 1 : 0,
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
