// The same session with no plugin, native compactions included.

import { isOurs } from "../conversation/call.ts"
import { type Conversation, isStep, writtenTokens } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { inputRate } from "./cache.ts"
import { requestSize, toProviderTokens } from "./calibration.ts"
import {
  cutForSummary,
  hostCompacts,
  leftByCompaction,
  likelySummaryTokens,
  tailAsKept,
  tailLength,
} from "./compaction.ts"
import { cacheFor, type PendingRequest } from "./forecast.ts"
import { type Model, pricesAt } from "./model.ts"

export interface Baseline {
  /** The stored conversation; the steps in it that only the plugin caused; what the host would have compacted away. */
  raw: EstimatedTokens
  induced: EstimatedTokens
  dropped: EstimatedTokens
  size: ProviderTokens
  cached: ProviderTokens
  /** Of a compaction that would have come before this request, in millionths of a dollar. */
  compactionCost: number
}

/** For a model with no price: output commonly costs this many times input. */
const USUAL_OUTPUT = 5

export const outputRate = (model: Model, size: ProviderTokens): number =>
  pricesAt(model, size).output || inputRate(model, size) * USUAL_OUTPUT

/** Steps that only the plugin caused are in neither the size nor the count of requests. */
export function withoutPlugin(
  request: PendingRequest,
  ownFrame: EstimatedTokens,
  refetched?: EstimatedTokens,
): Baseline {
  const { conversation, ledger, model, calibration } = request
  const previous = ledger.requests.at(-1)
  const raw = sum(conversation, ({ tokens }) => tokens)
  const grown = raw - (previous?.raw ?? 0)
  // A list that shrank was compacted or undone, which starts the count again.
  const induced = grown < 0 ? 0 : (previous?.induced ?? 0)
  const dropped = grown < 0 ? 0 : (previous?.forecast?.plainDropped ?? 0)
  const unsent: Baseline = { raw, induced, dropped, size: 0, cached: 0, compactionCost: 0 }

  const calls = conversation.at(-1)?.calls ?? []
  if (calls.length && calls.every(isOurs)) return { ...unsent, induced: induced + Math.max(0, grown) }
  // Only now is the last step known to be a re-fetch. Its request was counted as needed, and this takes that back.
  if (refetched)
    return { ...unsent, induced: induced + refetched, size: toProviderTokens(calibration, grown - refetched) }

  const size = requestSize(calibration, raw - induced - dropped - ownFrame)
  const added = toProviderTokens(calibration, Math.max(0, grown))
  const step = conversation.findLast(isStep)
  const answered = size - added + (step ? toProviderTokens(calibration, writtenTokens(step)) : 0)
  const frame = requestSize(calibration, -ownFrame)
  const hasRoom = size <= frame + leftByCompaction(model)
  if (hasRoom || !hostCompacts(model, { answered, next: size }))
    return { ...unsent, size, cached: Math.max(0, size - added) }

  const { left, cost } = compaction(request, raw - induced - dropped, frame)
  return {
    ...unsent,
    dropped: raw - induced - left,
    size: requestSize(calibration, left - ownFrame),
    cached: frame,
    compactionCost: cost,
  }
}

/** What the host's compaction leaves of the last `held` tokens of the conversation, and what it costs. */
function compaction(
  request: PendingRequest,
  held: EstimatedTokens,
  frame: ProviderTokens,
): { left: EstimatedTokens; cost: number } {
  const { conversation, model, calibration } = request
  let room = held
  const start = conversation.findLastIndex(({ tokens }) => {
    room -= tokens
    return room < 0
  })
  const messages = conversation.slice(start + 1)
  const head = messages.slice(0, messages.length - tailLength(messages, model))
  const tail = messages.slice(head.length)
  const size = (some: Conversation): EstimatedTokens => sum(some, ({ tokens }) => tokens)
  const source = held - size(tail) - cutForSummary(head, model)
  const [input, summary] = [toProviderTokens(calibration, source), likelySummaryTokens(source)]
  // opencode 2 asks on top of the session's cached prefix.
  const reading = model.countsNewResults ? (frame + input) * cacheFor(request).read : input
  const cost = reading * inputRate(model, input) + toProviderTokens(calibration, summary) * outputRate(model, input)
  return { left: size(tailAsKept(tail, model)) + summary, cost }
}
