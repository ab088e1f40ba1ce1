// Prices each request as it goes out, and as it would have gone without the plugin. The price is a forecast at first,
// and is corrected with the next request, once the provider has said what it really read from its cache.

import { is, subagentsOf } from "../conversation/call.ts"
import { isStep, type Usage } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { isTelling, NO_EVIDENCE } from "../ledger/cache-evidence.ts"
import type { Costs, Forecast, RequestRecord } from "../ledger/entries.ts"
import { isUnsent } from "../ledger/ledger.ts"
import { outputRate, withoutPlugin } from "./baseline.ts"
import { inputRate, weighInput, weighUsage, writtenShare } from "./cache.ts"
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

const NO_COSTS: Costs = { cost: 0, plainCost: 0, discount: 0, plainDiscount: 0 }

const eachCost = (amount: (name: keyof Costs) => number): Costs => ({
  cost: Math.round(amount("cost")),
  plainCost: Math.round(amount("plainCost")),
  discount: Math.round(amount("discount")),
  plainDiscount: Math.round(amount("plainDiscount")),
})

export function priceRequest(request: PendingRequest, circumstances: Circumstances): RequestRecord {
  const { conversation, ledger, model, calibration, requestTokens } = request
  const { now, frame, ownFrame, usage, refetched } = circumstances
  const plain = withoutPlugin(request, ownFrame, refetched)
  const { cached, unchanged, farChange } = cachedTokens(request, ledger.rewritten)
  const cold = coldCause(request, now)
  const isOwnMiss = !cold && ledger.frameChangedBy !== undefined
  const forecast: Forecast = {
    cold,
    idleMs: idleMs(request, now),
    frame: calibration.frame,
    cached: isOwnMiss ? 0 : requestSize(calibration, cached),
    unchanged: requestSize(calibration, unchanged),
    farChange,
    plainSize: Math.round(plain.size),
    plainCached: Math.round(plain.cached),
    plainDropped: Math.round(plain.dropped),
    checkpoint: latestCheckpoint(conversation),
  }
  const expected = costsOf(request, requestTokens, forecast, expectedMiss(request, usage))
  const correction = correctPrevious(request, usage)

  const step = conversation.findLast(isStep)
  const calls = step && isUnsent(ledger, step) ? step.calls : []
  const subagents = subagentsOf(calls)
  // The model's summaries are output that only the plugin causes.
  const written = toProviderTokens(
    calibration,
    sum(calls, (call) => (is(call, "compress") ? call.inputTokens : 0)),
  )
  const besides = { ...NO_COSTS, cost: written * outputRate(model, requestTokens), plainCost: plain.compactionCost }
  const costs = eachCost((name) => expected[name] + correction[name] + besides[name])
  return {
    model: model.name,
    raw: plain.raw,
    induced: plain.induced,
    view: request.viewTokens,
    frame: frame.seen === "none" ? undefined : frame.tokens,
    mcp: ledger.mcp.tokens || undefined,
    previousCount: usage?.input,
    previousCached: usage?.cached,
    previousWritten: usage?.written,
    size: requestTokens,
    savedTokens: Math.round(plain.size - requestTokens - written),
    savedUsd: model.prices.input > 0 ? (costs.plainCost - costs.cost) / 1e6 : 0,
    forecast,
    expected,
    subagents: subagents.length ? subagents : undefined,
    bill: {
      ...costs,
      plainTokens: forecast.plainSize,
      compactions: plain.compactionCost > 0 ? 1 : 0,
      fetchedBack: refetched || calls.some((call) => is(call, "recall") && !call.failed) ? 1 : 0,
    },
  }
}

export const requestCost = (request: PendingRequest, size: ProviderTokens, cached: ProviderTokens): number =>
  weighInput(size, cached, cacheFor(request, size)) * inputRate(request.model, size)

const evidenceFor = ({ ledger, model }: PendingRequest) => ledger.cacheEvidence.get(model.name) ?? NO_EVIDENCE

/** What a provider whose cache has only ever missed will report of this request too. */
function expectedMiss(request: PendingRequest, last: Usage | undefined): Usage | undefined {
  const { hits, misses } = evidenceFor(request)
  if (hits || !misses || last?.cached) return undefined
  const input = request.requestTokens
  return { input, cached: 0, written: last ? input * writtenShare(last) : 0 }
}

/** What the last request really cost, less what was booked for it. */
function correctPrevious(request: PendingRequest, usage: Usage | undefined): Costs {
  const { model, size, forecast, expected } = request.ledger.requests.at(-1) ?? {}
  if (usage?.cached === undefined || model !== request.model.name || !size || !forecast || !expected) return NO_COSTS
  // A miss of our own making says nothing of the bill without us, and its price was known.
  if (!forecast.cached && !forecast.cold) return NO_COSTS
  // Chat Completions has no count of writes, so a first request that filled the cache looks like one that found none.
  if (forecast.cold === "first" && !usage.cached && !usage.written) return NO_COSTS
  const real = costsOf(request, size, forecast, usage)
  return eachCost((name) => real[name] - expected[name])
}

/** Of a request whose size we took to be `size`: by the provider's `usage` if there is one, or else by the forecast. */
function costsOf(request: PendingRequest, size: ProviderTokens, forecast: Forecast, usage?: Usage): Costs {
  const scale = usage ? usage.input / size : 1
  const ifCached = (tokens: ProviderTokens, cached: ProviderTokens): number =>
    requestCost(request, tokens * scale, forecast.cold ? 0 : cached * scale)
  const byForecast = {
    ...NO_COSTS,
    cost: ifCached(size, forecast.cached),
    plainCost: ifCached(forecast.plainSize, forecast.plainCached),
  }
  if (!usage) return eachCost((name) => byForecast[name])

  const cached = (usage.cached ?? 0) / scale
  const asReported = (tokens: ProviderTokens, fromCache: ProviderTokens): number => {
    const input = tokens * scale
    const weight = weighUsage(input, fromCache * scale, writtenShare(usage), cacheFor(request, input))
    return weight * inputRate(request.model, input)
  }
  const plainCached = cachedWithoutPlugin(forecast, cached)
  const [cost, plainCost] = [asReported(size, cached), asReported(forecast.plainSize, plainCached)]
  const mayHideCache = !evidenceFor(request).reportsCache && !usage.cached && !usage.written
  // The user has said that there is a cache, which this provider does not report.
  if (mayHideCache && request.model.cacheMinutes) return eachCost((name) => byForecast[name])
  const discounts = mayHideCache && {
    discount: cost - byForecast.cost,
    plainDiscount: plainCost - byForecast.plainCost,
  }
  const costs = { ...NO_COSTS, cost, plainCost, ...discounts }
  return eachCost((name) => costs[name])
}

/** A cache that failed us, wholly or by lagging behind, would have failed the request without the plugin too. */
function cachedWithoutPlugin(forecast: Forecast, cached: ProviderTokens): ProviderTokens {
  if (!wasWarm(forecast, cached)) return Math.min(forecast.plainCached, cached)
  const hadChange = forecast.farChange !== undefined
  const shortfall = hadChange || forecast.cold ? 0 : forecast.cached - cached
  return Math.max(0, Math.min(forecast.plainSize, forecast.plainCached - shortfall))
}

/** After a batch the count cannot tell, and the forecast stands. */
function wasWarm(forecast: Forecast, cached: ProviderTokens): boolean {
  if (isTelling(forecast, forecast.cached)) return cached > (forecast.frame + forecast.cached) / 2
  return !forecast.cold && cached > 0
}
