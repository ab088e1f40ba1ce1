// How the provider of a recorded session counted tokens.
import type { Message } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { type Calibration, requestSize } from "../cost/calibration.ts"
import { findHiddenReasoning, type HiddenReasoning } from "./hidden-reasoning.ts"
import type { Recording } from "./recording.ts"

/** opencode's own prompt and tools. */
const USUAL_FRAME = 8000
const TOKEN_RATIO = { least: 0.5, most: 3 }
/** Less growth than this is mostly rounding. */
const ENOUGH_GROWTH = 2000

export interface Counting {
  calibration: Calibration
  hidden: HiddenReasoning
}

export const withFrame = (counting: Counting, frame: ProviderTokens): Counting => ({
  ...counting,
  calibration: { ...counting.calibration, frame },
})

interface Sample {
  estimate: EstimatedTokens
  count: ProviderTokens
}

/** Our estimate of each recorded request, beside the provider's count of it, or 0. */
function estimatesIn({ events }: Recording, hidden: HiddenReasoning): Sample[] {
  const size = ({ key, tokens }: Message): EstimatedTokens => tokens + (hidden.get(key) ?? 0)
  const samples: Sample[] = []
  let estimate = 0
  for (const event of events) {
    if (event.kind === "step") samples.push({ estimate, count: event.message.reply?.input ?? 0 })
    estimate = event.kind === "compaction" ? sum(event.context, size) : estimate + size(event.message)
  }
  return samples
}

/** Once a plugin has pruned, the counts are of a view that the recording does not have. */
function beforeFirstShrink(samples: readonly Sample[]): readonly Sample[] {
  const end = samples.findIndex(({ count }, index) => count < (samples[index - 1]?.count ?? 0))
  return end < 0 ? samples : samples.slice(0, end)
}

/**
 * The first request gives the size of the system prompt and tools. The ratio is the one at which a replay with no
 * plugin sends as many tokens as the provider counted in all.
 */
function fitCalibration(samples: readonly Sample[]): Calibration {
  const [first] = samples
  if (!first) return { tokenRatio: 1, frame: USUAL_FRAME, measured: false }
  const estimated = sum(samples, ({ estimate }) => estimate - first.estimate)
  const counted = sum(samples, ({ count }) => count - first.count)
  const slope = estimated >= ENOUGH_GROWTH ? counted / estimated : 1
  const tokenRatio = Math.min(TOKEN_RATIO.most, Math.max(TOKEN_RATIO.least, slope))
  return { tokenRatio, frame: Math.max(0, Math.round(first.count - tokenRatio * first.estimate)), measured: true }
}

export function recordedCounting(recording: Recording): Counting {
  const hidden = findHiddenReasoning(recording)
  const samples = estimatesIn(recording, hidden).filter(({ count }) => count > 0)
  return { calibration: fitCalibration(recording.ranWithPlugin ? beforeFirstShrink(samples) : samples), hidden }
}

/** The largest request with no plugin, where the host compacts only as recorded. */
export function estimatedPeak(recording: Recording, { calibration, hidden }: Counting): ProviderTokens {
  const largest = estimatesIn(recording, hidden).reduce((peak, { estimate }) => Math.max(peak, estimate), 0)
  return requestSize(calibration, largest)
}
