import type { RequestRecord } from "../ledger/entries.ts"

/** The estimated size of the system prompt and the tool schemas. */
export interface Frame {
  tokens: number
  /** "part" when the host sends more than it shows us, as opencode 1 does MCP tools; "none" for a mere guess. */
  seen: "all" | "part" | "none"
}

/** The provider counts a request as `density` × the view's estimate + `frame`. */
export interface Gauge {
  density: number
  frame: number
  measured: boolean
}

interface Sample {
  view: number
  frame: number
  count: number
}

const DENSITY = { least: 0.5, most: 3 }
/** Less growth than this is mostly rounding and message framing. */
const ENOUGH_GROWTH = 500

const estimateOf = ({ view, frame }: Sample): number => view + frame

export const sizeOf = ({ density, frame }: Gauge, viewTokens: number): number =>
  Math.round(density * viewTokens + frame)

/**
 * A provider's count is never taken for the size of a request, since a batch or a compaction may have come between.
 * Each is set against our estimate of the very request it counted, and only the relation is carried forward.
 */
export function calibrate(
  requests: readonly RequestRecord[],
  latestCount: number | undefined,
  model: string,
  frame: Frame,
): Gauge {
  const samples = requests.flatMap((request, index): Sample[] => {
    const count = index + 1 < requests.length ? requests[index + 1]?.previousCount : latestCount
    return request.model === model && count ? [{ view: request.view, frame: request.frame ?? frame.tokens, count }] : []
  })
  const last = samples.at(-1)
  if (!last) return { density: 1, frame: frame.tokens, measured: false }

  const measured = slope(samples) ?? (frame.seen === "all" ? last.count / estimateOf(last) : 1)
  // A few dense steps say little of a long history: the count as a whole has to leave room for the frame.
  const most = Math.min(DENSITY.most, (last.count - DENSITY.least * last.frame) / Math.max(1, last.view))
  const density = Math.max(DENSITY.least, Math.min(most, measured))
  const unseen = last.count - density * estimateOf(last)
  return { density, frame: Math.max(0, Math.round(density * frame.tokens + unseen)), measured: true }
}

/** Growth cancels whatever is in the frame, seen or not. */
function slope(samples: readonly Sample[]): number | undefined {
  const grown = { estimate: 0, count: 0 }
  for (const [index, sample] of samples.entries()) {
    const before = samples[index - 1]
    if (!before || estimateOf(sample) <= estimateOf(before) || sample.count < before.count) continue
    grown.estimate += estimateOf(sample) - estimateOf(before)
    grown.count += sample.count - before.count
  }
  return grown.estimate >= ENOUGH_GROWTH && grown.count > 0 ? grown.count / grown.estimate : undefined
}
