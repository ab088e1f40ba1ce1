import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import type { RequestRecord } from "../ledger/entries.ts"

/** The estimated size of the system prompt and the tool schemas, but for those of MCP servers. The ledger has their size. */
export interface Frame {
  tokens: EstimatedTokens
  /** "part" when the host sends more than it shows us, such as MCP tools of unknown size; "none" for a mere guess. */
  seen: "all" | "part" | "none"
  /** Known from the first request after a start. */
  parts?: readonly FramePart[]
}

export interface FramePart {
  kind: "system" | "rules" | "skills" | "tools"
  /** Of a rules file. */
  path?: string
  tokens: EstimatedTokens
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

/** A provider that has counted none of this many requests never will, and code takes this many tokens for our one. */
const SILENT_REQUESTS = 2
export const CAUTIOUS: Calibration = { ...UNCALIBRATED, tokenRatio: 1.35 }
/** How far two counts may differ beyond what our estimates explain: a share of the smaller, and at least this much. */
const SLACK = { share: 0.15, least: 1500 }
/** What a first count may be with nothing to confirm it: a ratio, and the MCP tools that a host does not show us. */
const UNCONFIRMED = { ratio: 2, hiddenFrame: 40_000 }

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
  mcp: EstimatedTokens = 0,
): Calibration {
  const counted = requests.flatMap((request, index): Sample[] => {
    const count = index + 1 < requests.length ? requests[index + 1]?.previousCount : latestCount
    const sent = (request.frame ?? frame.tokens) + (request.mcp ?? 0)
    return request.model === model && count ? [{ view: request.view, frame: sent, count }] : []
  })
  const samples = counted.filter((_, index) => isBelievable(counted, index, frame))
  const last = samples.at(-1)
  if (!last) {
    const silent = !counted.length && requests.filter((request) => request.model === model).length >= SILENT_REQUESTS
    const guess = silent ? CAUTIOUS : UNCALIBRATED
    return { ...guess, frame: toProviderTokens(guess, frame.tokens + mcp) }
  }

  const measured = slope(samples) ?? (frame.seen === "all" ? last.count / sampleEstimate(last) : 1)
  // The latest steps may be denser than the rest. A ratio that left no room for the frame in the count cannot be right.
  const most = Math.min(TOKEN_RATIO.most, (last.count - TOKEN_RATIO.least * last.frame) / Math.max(1, last.view))
  const tokenRatio = Math.max(TOKEN_RATIO.least, Math.min(most, measured))
  const unseen = last.count - tokenRatio * sampleEstimate(last)
  return { tokenRatio, frame: Math.max(0, Math.round(tokenRatio * (frame.tokens + mcp) + unseen)), measured: true }
}

/** One odd count, as when a provider adds up the rounds of a tool that it runs itself, must change nothing. */
function isBelievable(samples: readonly Sample[], index: number, frame: Frame): boolean {
  const sample = samples[index]
  if (!sample) return false
  const near = samples.slice(Math.max(0, index - 2), index + 3).filter((other) => other !== sample)
  if (near.some((other) => agree(other, sample))) return true
  const most = sampleEstimate(sample) * UNCONFIRMED.ratio + (frame.seen === "all" ? 0 : UNCONFIRMED.hiddenFrame)
  return samples.length <= 2 && sample.count <= most && near.every(({ count }) => index === 0 || sample.count < count)
}

/** Whether the change in our estimate explains the change in the provider's count, at any likely ratio. */
function agree(a: Sample, b: Sample): boolean {
  const change = sampleEstimate(b) - sampleEstimate(a)
  const explained = [change * TOKEN_RATIO.least, change * TOKEN_RATIO.most]
  const slack = Math.max(SLACK.least, Math.min(a.count, b.count) * SLACK.share)
  const counted = b.count - a.count
  return counted >= Math.min(...explained) - slack && counted <= Math.max(...explained) + slack
}

/** The ratio by how requests grew. The frame is the same in both, so it does not matter whether we saw all of it. */
function slope(samples: readonly Sample[]): number | undefined {
  const grown = { estimate: 0, count: 0 }
  for (const [index, sample] of samples.entries()) {
    const before = samples[index - 1]
    if (
      !before ||
      sampleEstimate(sample) <= sampleEstimate(before) ||
      sample.count < before.count ||
      !agree(before, sample)
    )
      continue
    grown.estimate += sampleEstimate(sample) - sampleEstimate(before)
    grown.count += sample.count - before.count
  }
  return grown.estimate >= ENOUGH_GROWTH && grown.count > 0 ? grown.count / grown.estimate : undefined
}
