import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import type { RequestRecord } from "../ledger/entries.ts"

/** The estimated size of the system prompt and the tool schemas. */
export interface Frame {
  tokens: EstimatedTokens
  /** "part" when the host sends more than it shows us, as opencode 1 does MCP tools; "none" for a mere guess. */
  seen: "all" | "part" | "none"
}

/** The provider counts a request as `tokenRatio` × the view's estimate + `frame`. */
export interface Calibration {
  tokenRatio: number
  frame: ProviderTokens
  /** False until the provider has counted a request on this model. */
  measured: boolean
}

interface Sample {
  view: EstimatedTokens
  frame: EstimatedTokens
  count: ProviderTokens
}

export const UNCALIBRATED: Calibration = { tokenRatio: 1, frame: 0, measured: false }

const TOKEN_RATIO = { least: 0.5, most: 3 }
/** Less growth than this is mostly rounding and message framing. */
const ENOUGH_GROWTH = 500

const sampleEstimate = ({ view, frame }: Sample): number => view + frame

export const toProviderTokens = ({ tokenRatio }: Calibration, tokens: EstimatedTokens): ProviderTokens =>
  tokens * tokenRatio

export const toEstimatedTokens = ({ tokenRatio }: Calibration, tokens: ProviderTokens): EstimatedTokens =>
  tokens / tokenRatio

/** The size of a whole request that carries a view of this size. */
export const requestSize = (calibration: Calibration, view: EstimatedTokens): ProviderTokens =>
  Math.round(toProviderTokens(calibration, view) + calibration.frame)

/**
 * A provider's count is never taken for the size of a request, since a batch or a compaction may have come between.
 * Each is set against our estimate of the very request it counted, and only the relation is carried forward.
 */
export function calibrate(
  requests: readonly RequestRecord[],
  latestCount: ProviderTokens | undefined,
  model: string,
  frame: Frame,
): Calibration {
  const samples = requests.flatMap((request, index): Sample[] => {
    const count = index + 1 < requests.length ? requests[index + 1]?.previousCount : latestCount
    return request.model === model && count ? [{ view: request.view, frame: request.frame ?? frame.tokens, count }] : []
  })
  const last = samples.at(-1)
  if (!last) return { ...UNCALIBRATED, frame: toProviderTokens(UNCALIBRATED, frame.tokens) }

  const measured = slope(samples) ?? (frame.seen === "all" ? last.count / sampleEstimate(last) : 1)
  // The latest steps may be denser than the rest. A ratio that left no room for the frame in the count cannot be right.
  const most = Math.min(TOKEN_RATIO.most, (last.count - TOKEN_RATIO.least * last.frame) / Math.max(1, last.view))
  const tokenRatio = Math.max(TOKEN_RATIO.least, Math.min(most, measured))
  const unseen = last.count - tokenRatio * sampleEstimate(last)
  return { tokenRatio, frame: Math.max(0, Math.round(tokenRatio * frame.tokens + unseen)), measured: true }
}

/** The ratio by how requests grew. The frame is the same in both, so it does not matter whether we saw all of it. */
function slope(samples: readonly Sample[]): number | undefined {
  const grown = { estimate: 0, count: 0 }
  for (const [index, sample] of samples.entries()) {
    const before = samples[index - 1]
    if (!before || sampleEstimate(sample) <= sampleEstimate(before) || sample.count < before.count) continue
    grown.estimate += sampleEstimate(sample) - sampleEstimate(before)
    grown.count += sample.count - before.count
  }
  return grown.estimate >= ENOUGH_GROWTH && grown.count > 0 ? grown.count / grown.estimate : undefined
}
