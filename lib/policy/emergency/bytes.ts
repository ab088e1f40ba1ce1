// Keeps a request under the provider's caps on bytes and on media, which screenshots reach long before any limit in
// tokens.

import { type Media, mediaBytes } from "../../conversation/media.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { isShown, mediaShown } from "../../pipeline/view.ts"
import { maxRequestBytes, WIRE_BYTES_PER_TOKEN } from "../limits.ts"
import { addTo, type Batch, emptyPlan, isEmpty, type Plan } from "../plan.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planAttachmentStub, planStubs } from "../stubs.ts"
import { MEDIA_CAP_AIM } from "../tuning.ts"
import { capsOf, countFor, describeCap } from "./image-cap.ts"

interface Cap {
  most: number
  /** What the request has besides its media. */
  base: number
  measure(media: readonly Media[]): number
  reason: string
}

export function mediaCaps(snapshot: Snapshot): Cap[] {
  const { config, calibration, requestTokens } = snapshot
  const learnt = capsOf(snapshot).map((cap) => ({
    most: cap.most,
    base: 0,
    measure: (media: readonly Media[]) => countFor(cap, media),
    reason: `the request had more than ${describeCap(cap)}`,
  }))
  const bytes = {
    most: maxRequestBytes(config),
    base: toEstimatedTokens(calibration, requestTokens) * WIRE_BYTES_PER_TOKEN,
    measure: mediaBytes,
    reason: `the request was over ${config.provider.maxRequestMegabytes} MB`,
  }
  return [...learnt, bytes]
}

/** Stubs for the oldest media, if the request is over the cap. What the model has yet to see goes only if it must. */
export function batchUnder(snapshot: Snapshot, { most, base, measure, reason }: Cap): Batch | undefined {
  const { view } = snapshot
  let size = base + measure(view.flatMap(mediaShown))
  if (size <= most) return undefined

  const plan = emptyPlan()
  const unread = minimalTail(snapshot)
  for (const [index, item] of view.entries()) {
    if (!isShown(item)) continue
    const take = (stubs: Plan, media: readonly Media[]): void => {
      const isOver = size > (index < unread ? most * MEDIA_CAP_AIM : most)
      if (!isOver || isEmpty(stubs) || !measure(media)) return
      addTo(plan, stubs)
      size -= measure(media)
    }
    take(planAttachmentStub(snapshot, item), item.message.media)
    for (const { call: one } of item.calls.filter(({ call, output }) => call.media.length && output === undefined)) {
      take(
        planStubs(snapshot, item, (call) => (call === one ? "media" : undefined)),
        one.media,
      )
    }
  }
  return isEmpty(plan) ? undefined : { plan, cause: "emergency", reason }
}
