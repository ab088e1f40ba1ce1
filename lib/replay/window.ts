// The context window that a recording is played in.
import type { ProviderTokens } from "../conversation/tokens.ts"
import { leftByCompaction } from "../cost/compaction.ts"
import type { Model } from "../cost/model.ts"
import { formatTokens } from "../text/format.ts"
import { type Counting, estimatedPeak } from "./counting.ts"
import type { Recording } from "./recording.ts"

const USUAL_WINDOW = 200_000
const ROOM_ABOVE_PEAK = 1.3
/** What the host keeps free for the reply, in a window that the user gives. */
const REPLY_TOKENS = 4000

/** The largest request that the provider counted for this model, or 0. */
const countedPeak = ({ events }: Recording, model: string): ProviderTokens =>
  events.reduce((peak, { message: { reply } }) => Math.max(peak, reply?.model === model ? reply.input : 0), 0)

/** Returns a function that gives a model its window: the one that the user `asked` for, or else its own. */
export function windowsFor(recording: Recording, counting: Counting, asked?: ProviderTokens): (model: Model) => Model {
  if (asked) return (model) => withRoom({ ...model, window: asked, compactsAt: asked - REPLY_TOKENS }, counting)
  const wholePeak = estimatedPeak(recording, counting)
  return (model) => {
    // With a plugin on, the whole history may be far larger than any request was.
    const peak = countedPeak(recording, model.name) || (recording.ranWithPlugin ? 0 : wholePeak)
    if (model.window && model.window >= peak) return model
    // The session fitted its model's window, even if the catalogue now gives a smaller one or none.
    const fitted = recording.ranWithPlugin ? peak : Math.max(peak, wholePeak)
    const window = Math.max(USUAL_WINDOW, Math.round(fitted * ROOM_ABOVE_PEAK))
    return { ...model, window, compactsAt: window }
  }
}

/** Throws if the host would have to compact again straight after each compaction. */
function withRoom(model: Model, { calibration }: Counting): Model {
  if (calibration.frame + leftByCompaction(model) < model.compactsAt) return model
  const [frame, window] = [calibration.frame, model.window].map(formatTokens)
  throw new Error(`its system prompt and tools (${frame}) leave no room in a window of ${window}. See --frame`)
}
