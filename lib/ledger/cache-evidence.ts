// What the provider's own counts have shown of its cache, gathered request by request.

import type { Forecast } from "./entries.ts"

export interface CacheEvidence {
  /** Requests that should have found the conversation cached, by whether they did. */
  hits: number
  misses: number
  /** The longest pause that the cache has outlived, and the shortest longer one that it has not. */
  outlivedMs: number
  expiredMs?: number
  /** Whether the cache still had what came before a change far back. Unset until there has been such a change. */
  keepsPrefix?: boolean
  /** It has counted a read or a write. A provider that never has may have no cache, or may not report it. */
  reportsCache?: boolean
}

export const NO_EVIDENCE: CacheEvidence = { hits: 0, misses: 0, outlivedMs: 0 }

/** A count within this much of the frame may be the frame alone, which other sessions keep warm. */
const BEYOND_FRAME = 2000
/** No provider's cache is shorter, so a miss after a shorter pause had another cause. */
const SHORTEST_LIFETIME_MS = 5 * 60_000

/** Whether a count of cached tokens can tell a warm cache from a cold one. */
export const isTelling = ({ frame }: Forecast, expected: number): boolean => expected > frame + BEYOND_FRAME

/** `cached` and `written` are the provider's counts for the request that `forecast` was made for. */
export const addEvidence = (evidence: CacheEvidence, forecast: Forecast, cached: number, written = 0): CacheEvidence =>
  addOutcome(cached + written > 0 ? { ...evidence, reportsCache: true } : evidence, forecast, cached)

function addOutcome(evidence: CacheEvidence, forecast: Forecast, cached: number): CacheEvidence {
  const { cold, idleMs, frame, unchanged } = forecast
  if ((cold && cold !== "expired") || !isTelling(forecast, unchanged)) return evidence
  const hit = cached > (frame + unchanged) / 2
  // After a change far back, a miss on a cache that otherwise works shows its kind, and not that it has expired.
  if (forecast.farChange && !hit) return cold || !evidence.hits ? evidence : { ...evidence, keepsPrefix: false }
  if (hit) {
    const outlivedMs = Math.max(evidence.outlivedMs, idleMs)
    const expiredMs = (evidence.expiredMs ?? 0) > outlivedMs ? evidence.expiredMs : undefined
    const keepsPrefix = forecast.farChange || evidence.keepsPrefix
    return { ...evidence, hits: evidence.hits + 1, outlivedMs, expiredMs, keepsPrefix }
  }
  if (idleMs <= Math.max(evidence.outlivedMs, SHORTEST_LIFETIME_MS)) return { ...evidence, misses: evidence.misses + 1 }
  return evidence.hits ? { ...evidence, expiredMs: Math.min(evidence.expiredMs ?? idleMs, idleMs) } : evidence
}
