// Prices each request as it goes out, and as it would have gone without the plugin. The price is a forecast at first,
// and is corrected with the next request, once the provider has said what it really read from its cache.

import { is } from "../conversation/call.ts"
import type { Usage } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { isTelling } from "../ledger/cache-evidence.ts"
import type { Bill, Forecast, RequestRecord } from "../ledger/entries.ts"
import { outputRate, withoutPlugin } from "./baseline.ts"
import { inputRate, weighInput } from "./cache.ts"
import { type Frame, requestSize, toProviderTokens } from "./calibration.ts"
import { cachedTokens, cacheFor, coldCause, idleMs, latestCheckpoint, type PendingRequest } from "./forecast.ts"

interface Circumstances {
  now: number
  frame: Frame
  /** The part of the frame that is our own prompt and tools. */
  ownFrame: EstimatedTokens
  /** Of the request before this one. */
  usage?: Usage
  /** The size of a step that the model took only to fetch what we had pruned. */
  refetched?: EstimatedTokens
}

type Costs = Pick<Bill, "cost" | "plainCost">

export function priceRequest(request: PendingRequest, circumstances: Circumstances): RequestRecord {
  const { conversation, ledger, model, calibration, requestTokens } = request
  const { now, frame, ownFrame, usage, refetched } = circumstances
  const plain = withoutPlugin(request, ownFrame, refetched)
  const { cached, unchanged, farChange } = cachedTokens(request, ledger.rewritten)
  const forecast: Forecast = {
    cold: coldCause(request, now),
    idleMs: idleMs(request, now),
    frame: calibration.frame,
    cached: requestSize(calibration, cached),
    unchanged: requestSize(calibration, unchanged),
    farChange,
    plainSize: Math.round(plain.size),
    plainCached: Math.round(plain.cached),
    plainDropped: Math.round(plain.dropped),
    checkpoint: latestCheckpoint(conversation),
  }
  const expected = expectedCosts(request, requestTokens, forecast)
  const correction = correctPrevious(request, usage)

  // The model's summaries are output that only the plugin causes.
  const calls = conversation.at(-1)?.calls ?? []
  const written = toProviderTokens(
    calibration,
    sum(calls, (call) => (is(call, "compress") ? call.inputTokens : 0)),
  )
  const cost = expected.cost + correction.cost + written * outputRate(model, requestTokens)
  const plainCost = expected.plainCost + correction.plainCost + plain.compactionCost
  return {
    model: model.name,
    raw: plain.raw,
    induced: plain.induced,
    view: request.viewTokens,
    frame: frame.seen === "none" ? undefined : frame.tokens,
    previousCount: usage?.input,
    previousCached: usage?.cached,
    previousWritten: usage?.written,
    size: requestTokens,
    savedTokens: Math.round(plain.size - requestTokens - written),
    savedUsd: model.prices.input > 0 ? Number(((plainCost - cost) / 1e6).toFixed(7)) : 0,
    forecast,
    bill: {
      cost: Math.round(cost),
      plainCost: Math.round(plainCost),
      plainTokens: forecast.plainSize,
      compactions: plain.compactionCost > 0 ? 1 : 0,
    },
  }
}

export const requestCost = (request: PendingRequest, size: ProviderTokens, cached: ProviderTokens): number =>
  weighInput(size, cached, cacheFor(request, size)) * inputRate(request.model, size)

const expectedCosts = (request: PendingRequest, size: ProviderTokens, forecast: Forecast): Costs => ({
  cost: requestCost(request, size, forecast.cold ? 0 : forecast.cached),
  plainCost: requestCost(request, forecast.plainSize, forecast.cold ? 0 : forecast.plainCached),
})

/** What the last request really cost, less what we had forecast. */
function correctPrevious(request: PendingRequest, usage: Usage | undefined): Costs {
  const { model, size, forecast } = request.ledger.requests.at(-1) ?? {}
  if (usage?.cached === undefined || model !== request.model.name || !size || !forecast)
    return { cost: 0, plainCost: 0 }
  const { input, cached, written = 0 } = usage
  // Chat Completions has no count of writes, but what a later request reads from the cache was written to it.
  const writtenShare = !written && cached > 0 ? 1 : written / Math.max(1, input - cached)
  const billed = (tokens: ProviderTokens, fromCache: ProviderTokens): number => {
    const { read, write } = cacheFor(request, tokens)
    return (
      weighInput(tokens, fromCache, { read, write: 1 + (write - 1) * writtenShare }) * inputRate(request.model, tokens)
    )
  }
  // A cache that failed us would have failed the request without the plugin too.
  const scale = input / size
  const plainCached = Math.min(
    forecast.plainCached,
    cached / scale + warmth(forecast, cached / scale) * forecast.plainCached,
  )
  const expected = expectedCosts(request, size, forecast)
  return {
    cost: billed(input, cached) - expected.cost,
    plainCost: billed(forecast.plainSize * scale, plainCached * scale) - expected.plainCost,
  }
}

/** 1 if the cache held what a warm one should, else 0. After a batch the count cannot tell, and the forecast stands. */
function warmth(forecast: Forecast, cached: ProviderTokens): number {
  if (isTelling(forecast, forecast.cached)) return cached > (forecast.frame + forecast.cached) / 2 ? 1 : 0
  return forecast.cold || cached === 0 ? 0 : 1
}
