import { COMPRESS, isOurs } from "../conversation/calls.ts"
import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import { sum } from "../conversation/tokens.ts"
import type { RequestRecord } from "../ledger/entries.ts"
import type { PendingRequest } from "./cache.ts"
import { cachedTokens, coldReason, describeCache } from "./cache.ts"
import { type Frame, requestSize, toProviderTokens } from "./calibration.ts"

interface Circumstances {
  now: number
  frame: Frame
  /** The part of the frame that is our own prompt and tools. */
  ownFrame: EstimatedTokens
  previousCount?: ProviderTokens
  /** The size of a step that the model took only to fetch what we had pruned. */
  refetched?: EstimatedTokens
}

/** Prices a request as it goes out, and as it would have gone without the plugin. */
export function priceRequest(
  request: PendingRequest,
  { now, frame, ownFrame, previousCount, refetched }: Circumstances,
): RequestRecord {
  const { conversation, ledger, model, calibration, requestTokens } = request
  const { write, read } = describeCache(model)
  const cold = coldReason(request, now) !== undefined
  const price = (size: number, cached: number): number =>
    cold ? size * write : cached * read + (size - cached) * write
  const paid = price(requestTokens, requestSize(calibration, cachedTokens(request, ledger.rewritten)))

  const plain = withoutPlugin(request, ownFrame, refetched)
  const unpaid = price(plain.size, plain.cached)

  const written = toProviderTokens(
    calibration,
    sum(conversation.at(-1)?.calls ?? [], (call) => (call.tool === COMPRESS ? call.inputTokens : 0)),
  )
  const savedUsd = ((unpaid - paid) * model.prices.input - written * model.prices.output) / 1e6
  return {
    model: model.name,
    raw: plain.raw,
    induced: plain.induced,
    view: request.viewTokens,
    frame: frame.seen === "none" ? undefined : frame.tokens,
    previousCount,
    size: requestTokens,
    savedTokens: Math.round(plain.size - requestTokens - written),
    savedUsd: Number(savedUsd.toFixed(7)),
  }
}

/** The same request with no plugin. Steps that only the plugin caused are in neither its size nor its count. */
function withoutPlugin(
  request: PendingRequest,
  ownFrame: EstimatedTokens,
  refetched?: EstimatedTokens,
): Record<"raw" | "induced" | "size" | "cached", number> {
  const { conversation, ledger, model, calibration } = request
  const previous = ledger.requests.at(-1)
  const raw = sum(conversation, ({ tokens }) => tokens)
  const grown = raw - (previous?.raw ?? 0)
  // A list that shrank was compacted or undone, which starts the count again.
  const induced = grown < 0 ? 0 : (previous?.induced ?? 0)

  const calls = conversation.at(-1)?.calls ?? []
  if (calls.length && calls.every(isOurs)) return { raw, induced: induced + Math.max(0, grown), size: 0, cached: 0 }
  // Only now is the last step known to be a re-fetch. Its request was counted as needed, and this takes that back.
  if (refetched)
    return { raw, induced: induced + refetched, size: toProviderTokens(calibration, grown - refetched), cached: 0 }

  // The host would have compacted, so no request is credited with more than that.
  const size = Math.min(
    requestSize(calibration, raw - induced - ownFrame),
    model.compactsAt || Number.POSITIVE_INFINITY,
  )
  return { raw, induced, size, cached: Math.max(0, size - toProviderTokens(calibration, Math.max(0, grown))) }
}
