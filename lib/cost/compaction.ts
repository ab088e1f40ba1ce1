// When opencode compacts a session by itself, and what that leaves. `/dcp stats` and the report both go by this.

import { type Conversation, createMessage, type Message } from "../conversation/message.ts"
import { type EstimatedTokens, estimateTokens, type ProviderTokens } from "../conversation/tokens.ts"
import { asIs, cutFromResults } from "../pipeline/view.ts"
import { clip } from "../text/clip.ts"
import type { Model } from "./model.ts"

/** The newest messages that the host keeps: a share of the size at which it compacts, within these bounds. */
const TAIL = { share: 0.25, least: 2000, most: 15_000 }
/** Recorded summaries are seldom under 2,000 tokens, so this errs toward a cheap compaction. */
const SUMMARY = { shareOfSource: 0.25, most: 2000 }

/** opencode 1 hands its summariser a transcript, which no cache holds, with each result cut to this many characters. */
export const RESULT_LENGTH = 2000
/** opencode 2 asks on top of the cached session instead, and cuts the results in the tail to this many. */
export const TAIL_RESULT_LENGTH = 1250

/** What the host takes off these messages before it has them summarised. */
export const cutForSummary = (head: Conversation, { countsNewResults }: Model): EstimatedTokens =>
  countsNewResults ? 0 : cutFromResults(head.map(asIs), RESULT_LENGTH)

export const likelySummaryTokens = (source: EstimatedTokens): EstimatedTokens =>
  Math.ceil(Math.min(source * SUMMARY.shareOfSource, SUMMARY.most))

export interface Sizes {
  /** The last request together with its reply. */
  answered: ProviderTokens
  /** The next request, which also has the results and prompts that have come since. */
  next: ProviderTokens
}

/** A request that is over the window is refused, and the host then compacts too. */
export function hostCompacts({ compactsAt, window, countsNewResults }: Model, { answered, next }: Sizes): boolean {
  return compactsAt > 0 && ((countsNewResults ? next : answered) >= compactsAt || next > window)
}

const tailBudget = ({ compactsAt }: Model): EstimatedTokens =>
  Math.min(TAIL.most, Math.max(TAIL.least, compactsAt * TAIL.share))

/** The most that a compaction leaves of the conversation. */
export const leftByCompaction = (model: Model): EstimatedTokens => tailBudget(model) + SUMMARY.most

/** How many of the last messages a compaction keeps. If all would fit, it keeps none. */
export function tailLength(conversation: Conversation, model: Model): number {
  let room = tailBudget(model)
  const lastTaken = conversation.findLastIndex(({ tokens, checkpoint }) => {
    room -= tokens
    return room < 0 || checkpoint
  })
  return room < 0 ? conversation.length - lastTaken - 1 : 0
}

/** The tail as the host sends it after a compaction. */
export const tailAsKept = (tail: Conversation, { countsNewResults }: Model): Conversation =>
  countsNewResults ? tail.map(cutForTail) : tail

/** opencode 2 keeps its tail as text: with no reasoning or media, and with each result cut. */
export function cutForTail(message: Message): Message {
  const calls = message.calls.map((call) => {
    const output = clip(call.output, TAIL_RESULT_LENGTH)
    return { ...call, output, media: [], outputTokens: estimateTokens(output) }
  })
  return createMessage({ ...message, reasoning: "", reasoningTokens: 0, media: [], calls }, message.key)
}
