// What stands in for a summary, since a replay calls no model.
import { type Conversation, createMessage, isStep, type Message } from "../conversation/message.ts"
import { type EstimatedTokens, sum } from "../conversation/tokens.ts"
import { likelySummaryTokens, RESULT_LENGTH, tailLength } from "../cost/compaction.ts"
import type { Model } from "../cost/model.ts"
import { asIs, cutFromResults } from "../pipeline/view.ts"
import type { Compaction } from "./recording.ts"

const PLAIN_WORD = /(?<![\p{L}\d_-])\p{Ll}{5,12}(?![\p{L}\d_-])/gu
const ECHOED = { words: 20, fromCharacters: 2000 }

/**
 * Filler of a likely size. The plugin takes a reply only if it opens with a section and builds on the previous summary,
 * which heads the prompt. So it repeats a few of the prompt's first plain words, and no name that a later step could use.
 */
export function fillerSummary(sourceTokens: EstimatedTokens, prompt = ""): string {
  const echoed = prompt.slice(0, ECHOED.fromCharacters).match(PLAIN_WORD)?.slice(0, ECHOED.words) ?? []
  return `## Goal\n${echoed.join(" ")} `.padEnd(likelySummaryTokens(sourceTokens) * 4, "sum ")
}

/** The compaction that the host would make of this conversation, just before the step `next`. */
export function hostCompaction(conversation: Conversation, model: Model, next: Message): Compaction {
  const kept = tailLength(conversation, model)
  const head = conversation.slice(0, conversation.length - kept)
  const resultLength = model.countsNewResults ? undefined : RESULT_LENGTH
  const source = sum(head, ({ tokens }) => tokens) - (resultLength ? cutFromResults(head.map(asIs), resultLength) : 0)
  const made = (name: string, fields: Pick<Message, "role" | "texts"> & Partial<Message>): Message =>
    createMessage({ id: `${next.id}-${name}`, time: next.time, ...fields }, `${next.key}-${name}`)

  const request = made("compaction", { role: "user", checkpoint: true, texts: [] })
  const message = made("summary", { role: "assistant", checkpoint: true, texts: [fillerSummary(source)] })
  const isMidTurn = conversation.slice(-1).some(isStep)
  const goOn = made("continue", { role: "user", synthetic: true, texts: ["Continue if you have next steps."] })
  const context = [request, message, ...conversation.slice(head.length), ...(isMidTurn ? [goOn] : [])]
  return { kind: "compaction", message, model: model.name, output: 0, context, resultLength, kept }
}
