// What the provider's cache holds of the start of a session, for a call that goes on from there.

import { isDeepStrictEqual } from "node:util"
import { isStep } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { type View, viewTokens } from "../pipeline/view.ts"
import { inputRate, isInReach, weighInput } from "./cache.ts"
import { requestSize } from "./calibration.ts"
import { cacheFor, coldCause, contentBlocks, type PendingRequest } from "./forecast.ts"

/** The last view that was sent, and where in it that request and earlier ones ended, as a breakpoint cache needs. */
export interface SentView {
  view: View
  ends: readonly number[]
}

export interface CallSize {
  size: ProviderTokens
  cached: ProviderTokens
}

function sharedItems(a: View, b: View): number {
  const change = a.findIndex((item, index) => item !== b[index] && !isDeepStrictEqual(item, b[index]))
  return change < 0 ? a.length : change
}

/** `before` is unset if the cache had nothing of the last request left. */
export function afterSending(view: View, before?: SentView): SentView {
  const shared = before ? sharedItems(before.view, view) : 0
  return { view, ends: [...(before?.ends.filter((end) => end <= shared) ?? []), view.length] }
}

/** A call of the view's first `length` items and a prompt. Undefined unless the provider has shown that it holds them. */
export function callOnPrefix(
  request: PendingRequest,
  sent: SentView,
  { length, prompt, now }: { length: number; prompt: EstimatedTokens; now: number },
): CallSize | undefined {
  const { view, conversation, calibration } = request
  const isWarm = !coldCause(request, now) && conversation.findLast(isStep)?.reply?.cached
  const cache = cacheFor(request)
  const end = cache.breakpoints ? sent.ends.findLast((end) => end <= length) : length
  if (!isWarm || !end || sharedItems(view.slice(0, length), sent.view) < length) return undefined
  const after = {
    blocks: sum(view.slice(end, length), contentBlocks) + 1,
    marks: sent.ends.filter((later) => later > end).length,
  }
  if (cache.breakpoints && !isInReach(cache, after)) return undefined
  return {
    size: requestSize(calibration, viewTokens(view.slice(0, length)) + prompt),
    cached: requestSize(calibration, viewTokens(view.slice(0, end))),
  }
}

/** In tokens of plain input. */
export const weighCall = (request: PendingRequest, { size, cached }: CallSize): number =>
  weighInput(size, cached, cacheFor(request, size))

/** For comparing calls, which may fall in different price tiers. */
export const priceCall = (request: PendingRequest, call: CallSize): number =>
  weighCall(request, call) * inputRate(request.model, call.size)
