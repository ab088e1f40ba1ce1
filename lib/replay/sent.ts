import type { Conversation } from "../conversation/message.ts"
import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { contentBlocks } from "../cost/forecast.ts"
import type { Model } from "../cost/model.ts"
import { asIs, cutFromResults, isShown, itemTokens, type View, viewTokens } from "../pipeline/view.ts"
import { shows } from "../policy/retention/uses.ts"
import { memoize } from "../text/memo.ts"
import type { Counting } from "./counting.ts"
import type { Exchange, Meter } from "./meter.ts"
import type { Piece } from "./prompt-cache.ts"
import type { Compaction } from "./recording.ts"
import { isRefetch } from "./stand-in.ts"

/** A request as the provider gets it. */
export interface Sent {
  pieces: Piece[]
  /** The size above which the plugin prunes at any price. */
  upperLimit?: ProviderTokens
  /** Whether the model can read this text anywhere in it. With `newest`, only that many of the last pieces need a look. */
  shows(text: string, newest?: number): boolean
}

export interface PendingStep {
  conversation: Conversation
  model: Model
  agent?: string
  time: number
  /** The recorded step that it is for, counting from 1. 0 for those that a fork copied. */
  step: number
}

/** What stands between the host and the provider: the plugin, or nothing. */
export interface Viewer {
  forStep(request: PendingStep): Promise<Sent>
  /** Bills what the host sends to make its summary. */
  compact(conversation: Conversation, compaction: Compaction): Promise<void>
}

export const counted = ({ calibration }: Counting, tokens: EstimatedTokens): ProviderTokens =>
  Math.round(toProviderTokens(calibration, tokens))

export function sendView(view: View, model: string, counting: Counting): Sent {
  const pieces = view.map((item): Piece => {
    const { key } = item.message
    const reasoning = isShown(item) && !item.withoutReasoning ? (counting.hidden.get(key) ?? 0) : 0
    // Whatever pruning does to a message changes its size, so the text itself need not be compared.
    return {
      id: key,
      tokens: counted(counting, itemTokens(item) + reasoning),
      blocks: contentBlocks(item),
      isFetchedBack: isShown(item) && isRefetch(item.message),
    }
  })
  return {
    pieces: [{ id: model, tokens: counting.calibration.frame, blocks: 1 }, ...pieces],
    shows: (text, newest = view.length) => shows(view.slice(view.length - newest), text),
  }
}

/** What the host hands its summariser. */
export const summarised = (conversation: Conversation, { kept = 0 }: Compaction): Conversation =>
  conversation.slice(0, conversation.length - kept)

/** Bills the host's request for a summary of this view. */
export function billCompaction(
  view: View,
  { message, output, resultLength }: Compaction,
  model: Model,
  meter: Meter,
  counting: Counting,
): void {
  const written = output || counted(counting, message.tokens)
  const exchange: Exchange = { model, output: written, inputFor: "compactions", outputFor: "compactions" }
  // A recording that starts at a compaction does not say what was summarised.
  if (!view.length) return
  if (resultLength)
    meter.sendUncached(counted(counting, viewTokens(view) - cutFromResults(view, resultLength)), exchange)
  else meter.send(sendView(view, model.name, counting).pieces, exchange, message.time)
}

/** With no plugin, every message goes as it is. */
export function plainViewer(meter: Meter, counting: Counting, model: (name: string) => Model): Viewer {
  const unchanged = memoize(asIs)
  return {
    forStep: async (request) => sendView(request.conversation.map(unchanged), request.model.name, counting),
    compact: async (conversation, compaction) =>
      billCompaction(
        summarised(conversation, compaction).map(unchanged),
        compaction,
        model(compaction.model),
        meter,
        counting,
      ),
  }
}
