// The same session with no plugin, native compactions included.

import { isOurs } from "../conversation/call.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { inputRate } from "./cache.ts"
import { requestSize, toEstimatedTokens, toProviderTokens } from "./calibration.ts"
import { cacheFor, type PendingRequest } from "./forecast.ts"
import { type Model, pricesAt } from "./model.ts"

export interface Baseline {
  /** The stored conversation; the steps in it that only the plugin caused; what the host would have compacted away. */
  raw: EstimatedTokens
  induced: EstimatedTokens
  dropped: EstimatedTokens
  size: ProviderTokens
  cached: ProviderTokens
  /** Of a compaction that would have come before this request, in millionths of a dollar. */
  compactionCost: number
}

/** About what a native compaction leaves: its summary, and the tail that the hosts keep. */
const COMPACTED = { summary: 2000, tail: 15_000, tailShare: 0.25 }
/** For a model with no price: output commonly costs this many times input. */
const USUAL_OUTPUT = 5

export const outputRate = (model: Model, size: ProviderTokens): number =>
  pricesAt(model, size).output || inputRate(model, size) * USUAL_OUTPUT

/** Steps that only the plugin caused are in neither the size nor the count of requests. */
export function withoutPlugin(
  request: PendingRequest,
  ownFrame: EstimatedTokens,
  refetched?: EstimatedTokens,
): Baseline {
  const { conversation, ledger, model, calibration } = request
  const previous = ledger.requests.at(-1)
  const raw = sum(conversation, ({ tokens }) => tokens)
  const grown = raw - (previous?.raw ?? 0)
  // A list that shrank was compacted or undone, which starts the count again.
  const induced = grown < 0 ? 0 : (previous?.induced ?? 0)
  const dropped = grown < 0 ? 0 : (previous?.forecast?.plainDropped ?? 0)
  const unsent: Baseline = { raw, induced, dropped, size: 0, cached: 0, compactionCost: 0 }

  const calls = conversation.at(-1)?.calls ?? []
  if (calls.length && calls.every(isOurs)) return { ...unsent, induced: induced + Math.max(0, grown) }
  // Only now is the last step known to be a re-fetch. Its request was counted as needed, and this takes that back.
  if (refetched)
    return { ...unsent, induced: induced + refetched, size: toProviderTokens(calibration, grown - refetched) }

  const size = requestSize(calibration, raw - induced - dropped - ownFrame)
  const kept = COMPACTED.summary + Math.min(COMPACTED.tail, model.compactsAt * COMPACTED.tailShare)
  const compacted = requestSize(calibration, -ownFrame) + kept
  if (!model.compactsAt || size < Math.max(model.compactsAt, compacted)) {
    return { ...unsent, size, cached: Math.max(0, size - toProviderTokens(calibration, Math.max(0, grown))) }
  }
  // Its reading of the session is priced as cached, so that our saving is not overstated.
  const reading = model.compactsAt * cacheFor(request).read * inputRate(model, model.compactsAt)
  return {
    ...unsent,
    dropped: dropped + toEstimatedTokens(calibration, size - compacted),
    size: compacted,
    cached: compacted - kept,
    compactionCost: reading + COMPACTED.summary * outputRate(model, model.compactsAt),
  }
}
