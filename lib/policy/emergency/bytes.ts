// Keeps a request under the provider's cap in bytes, which screenshots reach long before any limit in tokens.

import { type Media, mediaBytes } from "../../conversation/media.ts"
import { sum } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { maxRequestBytes, WIRE_BYTES_PER_TOKEN } from "../limits.ts"
import { addTo, emptyPlan, isEmpty, type Plan } from "../plan.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planAttachmentStub, planStubs } from "../stubs.ts"
import { BYTE_CAP_AIM } from "../tuning.ts"

const attachedBytes = (item: Item): number =>
  isShown(item)
    ? (item.withoutMedia ? 0 : mediaBytes(item.message.media)) +
      sum(item.calls, ({ call, output }) => (output === undefined ? mediaBytes(call.media) : 0))
    : 0

/** Stubs for the oldest media, if the request is over the cap. What the model has yet to see goes only if it must. */
export function planUnderByteCap(snapshot: Snapshot): Plan {
  const { view, config, calibration, requestTokens } = snapshot
  const cap = maxRequestBytes(config)
  let bytes = toEstimatedTokens(calibration, requestTokens) * WIRE_BYTES_PER_TOKEN + sum(view, attachedBytes)
  const plan = emptyPlan()
  if (bytes <= cap) return plan

  const unread = minimalTail(snapshot)
  for (const [index, item] of view.entries()) {
    if (!isShown(item)) continue
    const isOver = (): boolean => bytes > (index < unread ? cap * BYTE_CAP_AIM : cap)
    const take = (stubs: Plan, media: readonly Media[]): void => {
      if (!isOver() || isEmpty(stubs)) return
      addTo(plan, stubs)
      bytes -= mediaBytes(media)
    }
    take(planAttachmentStub(snapshot, item), item.message.media)
    for (const one of item.message.calls.filter(({ media }) => media.length)) {
      take(
        planStubs(snapshot, item, (call) => (call === one ? "media" : undefined)),
        one.media,
      )
    }
  }
  return plan
}
