import type { Author, Text } from "./authors.ts"
import type { Call } from "./call.ts"
import { type Media, mediaTokens } from "./media.ts"
import { type EstimatedTokens, estimateTokens, MESSAGE_OVERHEAD, type ProviderTokens, sum } from "./tokens.ts"

/** The provider's count of a request. */
export interface Usage {
  input: ProviderTokens
  /** The parts of `input` that were read from the cache, and written to it. Unset where that is not known. */
  cached?: ProviderTokens
  written?: ProviderTokens
}

/** A user message or one model step, the same on every host. */
export interface Message {
  /** The host's id, which a fork renews. */
  id: string
  /** Our name for the message, which survives a fork: see keys.ts. */
  key: string
  role: "user" | "assistant"
  time: number
  /** Part of a native compaction: its request or its summary. */
  checkpoint: boolean
  /** One for each text that the host sends. */
  texts: Text[]
  /** What the user typed, where the host sends it only inside a text of its own, or not at all. */
  typed?: string
  reasoning: string
  /** Where a provider hides the reasoning, `reasoning` is only its summary, and this is by the host's count. */
  reasoningTokens: EstimatedTokens
  /** Its reasoning carries a signature in the format that Claude uses. */
  signed?: boolean
  media: Media[]
  calls: Call[]
  /** For a finished step: who answered, and the provider's count of the request. */
  reply?: Usage & { model: string }
  /** The size without the calls. */
  ownTokens: EstimatedTokens
  tokens: EstimatedTokens
}

/** In the order that the host sends it, which after a compaction is not the order of time. */
export type Conversation = readonly Message[]

export type MessageFields = Pick<Message, "id" | "role" | "time"> & Partial<Message>

export function createMessage(fields: MessageFields, key: string): Message {
  const { id, role, time, reply, signed, texts = [], reasoning = "", media = [], calls = [] } = fields
  const { checkpoint = false, typed } = fields
  const reasoningTokens = Math.max(estimateTokens(reasoning), fields.reasoningTokens ?? 0)
  const ownTokens = MESSAGE_OVERHEAD + textTokens({ texts }) + reasoningTokens + mediaTokens(media)
  const tokens = ownTokens + sum(calls, (call) => call.inputTokens + call.outputTokens)
  const content = { texts, reasoning, reasoningTokens, signed, media, calls, ownTokens, tokens }
  return { id, key, role, time, reply, checkpoint, typed, ...content }
}

/** All its texts, whoever wrote them. For what the user said, see `userWords`. */
export const messageProse = ({ texts }: Message): string => texts.map(({ text }) => text).join("\n")

export const textTokens = ({ texts }: Pick<Message, "texts">): EstimatedTokens =>
  sum(texts, ({ text }) => estimateTokens(text))

export const hasTextBy = ({ texts }: Message, ...authors: Author[]): boolean =>
  texts.some(({ author }) => authors.includes(author))

/** What the model wrote in a step, which is all of it but the results. */
export const writtenTokens = ({ ownTokens, calls }: Message): EstimatedTokens =>
  ownTokens + sum(calls, (call) => call.inputTokens)

/** It sets the model a task, unlike a notice of the host's in the user's role. */
export const isPrompt = (message: Message): boolean =>
  message.role === "user" &&
  !message.checkpoint &&
  (message.typed !== undefined || !message.texts.length || hasTextBy(message, "user", "parent", "schedule", "skill"))

export const isStep = (message: Message): boolean => message.role === "assistant" && !message.checkpoint

/** The latest prompt and all after it. */
export const currentTurn = (conversation: Conversation): Conversation =>
  conversation.slice(Math.max(0, conversation.findLastIndex(isPrompt)))

/** How many messages the two lists start with in common. */
export function sharedLength(a: Conversation, b: Conversation): number {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}
