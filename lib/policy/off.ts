// A session with pruning off goes out whole, unless the provider would refuse it.

import { mediaBytes } from "../conversation/media.ts"
import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { requestSize, toEstimatedTokens } from "../cost/calibration.ts"
import { hasPruned } from "../ledger/ledger.ts"
import { maxRequestBytes, WIRE_BYTES_PER_TOKEN } from "./limits.ts"
import type { Snapshot } from "./snapshot.ts"

export const wholeTokens = ({ conversation, calibration }: Snapshot): ProviderTokens =>
  requestSize(
    calibration,
    sum(conversation, ({ tokens }) => tokens),
  )

export function wholeFits(snapshot: Snapshot): boolean {
  const { model, conversation, config, calibration } = snapshot
  const tokens = wholeTokens(snapshot)
  const media = conversation.flatMap((message) => [message, ...message.calls]).flatMap(({ media }) => media)
  const bytes = toEstimatedTokens(calibration, tokens) * WIRE_BYTES_PER_TOKEN + mediaBytes(media)
  return tokens < (model.window || Number.POSITIVE_INFINITY) && bytes <= maxRequestBytes(config)
}

/** With nothing ever taken, the view is no smaller than the whole, and may as well be without our refs. */
export const shouldSendWhole = (snapshot: Snapshot): boolean =>
  snapshot.off && (!hasPruned(snapshot.ledger) || wholeFits(snapshot))
