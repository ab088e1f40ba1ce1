import type { EstimatedTokens, ProviderTokens } from "./tokens.ts"
import { CALL_OVERHEAD, estimateJsonTokens, estimateTokens, MEDIA_TOKENS, MESSAGE_OVERHEAD, sum } from "./tokens.ts"

export interface Media {
  mime: string
  url: string
}

/** A tool call together with its result. */
export interface Call {
  id: string
  tool: string
  input: Record<string, unknown>
  output: string
  failed: boolean
  media: Media[]
  /** The provider ran the tool, or the host has replaced its result. We cannot change it, so it gets no ref or stub. */
  hostOwned: boolean
  inputTokens: EstimatedTokens
  outputTokens: EstimatedTokens
}

/** A user message or one model step, the same on every host. */
export interface Message {
  /** The host's id, which a fork renews. */
  id: string
  /** Our name for the message, which survives a fork. */
  key: string
  role: "user" | "assistant"
  time: number
  /** Part of a native compaction: its request or its summary. */
  checkpoint: boolean
  /** Holds a skill that the user loaded. */
  skill: boolean
  /** In the user's role, but written by the host or a plugin. */
  synthetic: boolean
  texts: string[]
  reasoning: string
  media: Media[]
  calls: Call[]
  /** For a finished step: who answered, and the provider's count of the request. */
  reply?: { model: string; input: ProviderTokens }
  /** The size without the calls. */
  ownTokens: EstimatedTokens
  tokens: EstimatedTokens
}

/** In the order that the host sends it, which after a compaction is not the order of time. */
export type Conversation = readonly Message[]

export type MessageFields = Pick<Message, "id" | "role" | "time"> & Partial<Message>

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value)

export function createCall(
  id: string,
  tool: string,
  input: unknown,
  result: Pick<Call, "output"> & Partial<Pick<Call, "failed" | "media" | "hostOwned" | "outputTokens">>,
): Call {
  const { output, failed = false, media = [], hostOwned = false } = result
  const inputTokens = CALL_OVERHEAD + estimateJsonTokens(input)
  const outputTokens = result.outputTokens ?? estimateTokens(output) + media.length * MEDIA_TOKENS
  return { id, tool, input: isRecord(input) ? input : {}, output, failed, media, hostOwned, inputTokens, outputTokens }
}

/** Gives each message its key, made of what a fork keeps: creation time, call id and order. */
export function createConversation(list: readonly MessageFields[]): Message[] {
  const seen = new Map<string, number>()
  return list.map((fields) => {
    const stem = `${fields.time}${fields.role[0]}${fields.calls?.[0]?.id.slice(-12) ?? ""}`
    const twins = seen.get(stem) ?? 0
    seen.set(stem, twins + 1)
    return isMessage(fields) ? fields : createMessage(fields, twins ? `${stem}#${twins}` : stem)
  })
}

const isMessage = (fields: MessageFields): fields is Message => fields.key !== undefined

export function createMessage(fields: MessageFields, key: string): Message {
  const {
    id,
    role,
    time,
    checkpoint = false,
    skill = false,
    texts = [],
    reasoning = "",
    media = [],
    calls = [],
  } = fields
  const ownTokens =
    MESSAGE_OVERHEAD + sum(texts, estimateTokens) + estimateTokens(reasoning) + media.length * MEDIA_TOKENS
  const tokens = ownTokens + sum(calls, (call) => call.inputTokens + call.outputTokens)
  return {
    id,
    key,
    role,
    time,
    checkpoint,
    skill,
    synthetic: fields.synthetic ?? false,
    texts,
    reasoning,
    media,
    calls,
    reply: fields.reply,
    ownTokens,
    tokens,
  }
}

export const messageProse = (message: Message): string => message.texts.join("\n")

export const isPrompt = (message: Message): boolean =>
  message.role === "user" && !message.checkpoint && !message.synthetic

export const isStep = (message: Message): boolean => message.role === "assistant" && !message.checkpoint

/** The latest prompt and all after it. */
export const currentTurn = (conversation: Conversation): Conversation =>
  conversation.slice(Math.max(0, conversation.findLastIndex(isPrompt)))
