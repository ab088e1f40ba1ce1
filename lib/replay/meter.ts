// Bills the requests of one replay, as the provider would.
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { describeCache } from "../cost/cache.ts"
import { type Calibration, toProviderTokens } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import { isShown, itemTokens, type View } from "../pipeline/view.ts"
import { type Piece, PromptCache, weighInput } from "./prompt-cache.ts"

export interface Bill {
  requests: number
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

export const emptyBill = (): Bill => ({
  requests: 0,
  inputTokens: 0,
  weightedInputTokens: 0,
  outputTokens: 0,
  inputUsd: 0,
  outputUsd: 0,
  usd: 0,
  peakTokens: 0,
})

export function addBills(a: Bill, b: Bill): Bill {
  const total = { ...a }
  for (const key of Object.keys(total) as (keyof Bill)[]) total[key] += b[key]
  return { ...total, peakTokens: Math.max(a.peakTokens, b.peakTokens) }
}

export interface Exchange {
  model: Model
  output: ProviderTokens
}

/** The provider's count of a request, and how much of it came from the cache. */
export interface Receipt {
  input: ProviderTokens
  cached: ProviderTokens
}

export class Meter {
  bill = emptyBill()
  readonly #cache = new PromptCache()
  readonly #calibration: Calibration

  /** `calibration` is how this provider counts. */
  constructor(calibration: Calibration) {
    this.#calibration = calibration
  }

  count(tokens: EstimatedTokens): ProviderTokens {
    return Math.round(toProviderTokens(this.#calibration, tokens))
  }

  /** One of the session's own requests. */
  send(view: View, exchange: Exchange, now: number): Receipt {
    const { model } = exchange
    const pieces: Piece[] = [{ id: model.name, tokens: this.#calibration.frame, messages: 1 }]
    for (const item of view) {
      const size = itemTokens(item)
      // Whatever pruning does to a message changes its size, so the text itself need not be compared.
      const id = `${item.message.key} ${size}`
      pieces.push({ id, tokens: this.count(size), messages: 1 + (isShown(item) ? item.calls.length : 0) })
    }
    const rules = describeCache(model)
    const input = sum(pieces, ({ tokens }) => tokens)
    const cached = this.#cache.send(pieces, rules, now)
    this.#charge(exchange, input, weighInput(input, cached, rules))
    return { input, cached }
  }

  /** A request to a summariser, which shares no prefix with the session. */
  sendUncached(size: EstimatedTokens, exchange: Exchange): void {
    this.#charge(exchange, this.count(size), this.count(size))
  }

  #charge({ model: { prices }, output }: Exchange, input: ProviderTokens, weighted: number): void {
    const inputUsd = (weighted * prices.input) / 1e6
    const outputUsd = (output * prices.output) / 1e6
    this.bill = addBills(this.bill, {
      requests: 1,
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
