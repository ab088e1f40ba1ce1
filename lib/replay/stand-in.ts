// What a replay makes up, since it has no model and no host: summaries, compactions, and steps that fetch again.

import { writtenBy } from "../conversation/authors.ts"
import type { Call } from "../conversation/call.ts"
import { keyStem } from "../conversation/keys.ts"
import { type Conversation, createMessage, isStep, type Message, type MessageFields } from "../conversation/message.ts"
import { type EstimatedTokens, sum } from "../conversation/tokens.ts"
import { cutForSummary, likelySummaryTokens, RESULT_LENGTH, tailAsKept, tailLength } from "../cost/compaction.ts"
import type { Model } from "../cost/model.ts"
import type { Compaction } from "./recording.ts"

/** Filler of a likely size. It has two sections, since the plugin lets no single one replace a summary of several. */
export const fillerSummary = (sourceTokens: EstimatedTokens): string =>
  "## Goal\nsum\n## State\nsum ".padEnd(likelySummaryTokens(sourceTokens) * 4, "sum ")

/** Under the key that the plugin would give it. Under any other, the plugin would read the session anew at each step. */
const madeUp = (fields: MessageFields): Message => createMessage(fields, keyStem(fields))

/** The compaction that the host would make of this conversation, just before the step `next`. A fetch may cause a second. */
export function hostCompaction(conversation: Conversation, model: Model, next: Message, isSecond: boolean): Compaction {
  const kept = tailLength(conversation, model)
  const head = conversation.slice(0, conversation.length - kept)
  const resultLength = model.countsNewResults ? undefined : RESULT_LENGTH
  const source = sum(head, ({ tokens }) => tokens) - cutForSummary(head, model)
  // Each has a moment of its own within the millisecond before the step, so that no two share a key.
  const made = (order: number, fields: Omit<MessageFields, "id" | "time">): Message => {
    const moment = (isSecond ? 4 : 0) + order
    return madeUp({ id: `${next.id}-compaction-${moment}`, time: next.time - 1 + moment / 8, ...fields })
  }

  const request = made(1, { role: "user", checkpoint: true })
  const message = made(2, { role: "assistant", checkpoint: true, texts: [writtenBy("model", fillerSummary(source))] })
  const isMidTurn = conversation.slice(-1).some(isStep)
  const goOn = made(3, { role: "user", texts: [writtenBy("host", "Continue if you have next steps.")] })
  const context = [
    request,
    message,
    ...tailAsKept(conversation.slice(head.length), model),
    ...(isMidTurn ? [goOn] : []),
  ]
  return { kind: "compaction", message, model: model.name, output: 0, context, resultLength, kept }
}

const AGAIN = "-again"

/** A step that repeats earlier calls, and gets their recorded results. */
export function refetchStep({ id, time }: Message, repeats: readonly Call[]): Message {
  const calls = repeats.map((call, index) => ({ ...call, id: `${id}${AGAIN}-${index}` }))
  return madeUp({ id: id + AGAIN, role: "assistant", time, calls })
}

export const isRefetch = ({ id }: Message): boolean => id.endsWith(AGAIN)
