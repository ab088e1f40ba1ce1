import type { Media } from "./media.ts"
import { mediaTokens } from "./media.ts"
import type { EstimatedTokens, ProviderTokens } from "./tokens.ts"
import { CALL_OVERHEAD, estimateJsonTokens, estimateTokens, MESSAGE_OVERHEAD, sum } from "./tokens.ts"

/** A tool call together with its result. */
export interface Call {
  id: string
  tool: string
  input: Record<string, unknown>
  output: string
  failed: boolean
  /** The user turned the call down, and `output` holds the reason if they gave one. */
  refused: boolean
  /** Of a shell command, where the host has stored it. */
  exitCode?: number
  /** The tools that a call to opencode 2's `execute` ran, which is how it calls every MCP tool. */
  innerTools?: string[]
  /** What a `compress` call of ours stored beside its result. It may come from any release, or any machine. */
  carried?: unknown
  media: Media[]
  /** The provider ran the tool, or the host has replaced its result. We cannot change it, so it gets no ref or stub. */
  hostOwned: boolean
  inputTokens: EstimatedTokens
  outputTokens: EstimatedTokens
}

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
  /** Our name for the message, which survives a fork. The ledger has the last word on it: see ledger/identity.ts. */
  key: string
  role: "user" | "assistant"
  time: number
  /** Part of a native compaction: its request or its summary. */
  checkpoint: boolean
  /** Holds a skill that the user loaded. */
  skill: boolean
  /** Holds a folder's AGENTS.md, which the host adds only once. */
  instructions: boolean
  /** In the user's role, but written by the host or a plugin. */
  synthetic: boolean
  texts: string[]
  reasoning: string
  /** Where a provider hides the reasoning, `reasoning` is only its summary, and this is by the host's count. */
  reasoningTokens: EstimatedTokens
  media: Media[]
  calls: Call[]
  /** For a finished step: who answered, and the provider's count of the request. */
  reply?: Usage & { model: string }
  /** For a finished step on opencode 1: how many parts it was read from. While it has as many, it is not read again. */
  partCount?: number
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
  result: Pick<Call, "output"> &
    Partial<
      Pick<Call, "failed" | "refused" | "exitCode" | "innerTools" | "carried" | "media" | "hostOwned" | "outputTokens">
    >,
): Call {
  const { output, failed = false, refused = false, exitCode, media = [], hostOwned = false } = result
  const inputTokens = CALL_OVERHEAD + estimateJsonTokens(input)
  const outputTokens = result.outputTokens ?? estimateTokens(output) + mediaTokens(media)
  return {
    id,
    tool,
    input: isRecord(input) ? input : {},
    output,
    failed,
    refused,
    exitCode,
    innerTools: result.innerTools,
    carried: result.carried,
    media,
    hostOwned,
    inputTokens,
    outputTokens,
  }
}

/**
 * Gives each message a key, made of what a fork keeps: creation time, call id and order. A message that is as it was
 * in `previous` stays the same object, so that whatever was worked out about it need not be again.
 */
export function createConversation(list: readonly MessageFields[], previous: Conversation = []): Message[] {
  const hasShifted = list[previous.length - 1]?.id !== previous.at(-1)?.id
  const byID = hasShifted ? new Map(previous.map((message) => [message.id, message])) : undefined
  const newTimes = new Set<number>()
  const reused = list.map((fields, index) => {
    const before = byID ? byID.get(fields.id) : previous[index]
    if (before && (before === fields || isUnchanged(before, fields))) return before
    newTimes.add(fields.time)
    return undefined
  })
  const seen = new Map<string, number>()
  return list.map((fields, index) => {
    const message = reused[index]
    // Only a message of the same time can be a new one's twin.
    if (message && !newTimes.has(fields.time)) return message
    const stem = keyStem(fields)
    const twins = seen.get(stem) ?? 0
    seen.set(stem, twins + 1)
    return message ?? createMessage(fields, twins ? `${stem}#${twins}` : stem)
  })
}

/** The part of a key that no edit of the message changes. */
export const keyMoment = ({ time, role }: MessageFields): string => `${time}${role[0]}`

export const keyStem = (fields: MessageFields): string => keyMoment(fields) + keyCall(fields)

export const keyCall = ({ calls }: MessageFields): string => calls?.[0]?.id.slice(-12) ?? ""

function isUnchanged(
  message: Message,
  { id, texts = [], calls = [], media = [], reasoning = "", reply, partCount }: MessageFields,
): boolean {
  const same = <Item>(a: readonly Item[], b: readonly Item[], equal: (a: Item, b: Item) => boolean): boolean =>
    a.length === b.length && a.every((item, index) => equal(item, b[index] as Item))
  return (
    message.id === id &&
    message.partCount === partCount &&
    message.reasoning === reasoning &&
    message.reply?.input === reply?.input &&
    message.media.length === media.length &&
    same(message.texts, texts, Object.is) &&
    same(
      message.calls,
      calls,
      (a, b) =>
        a.id === b.id && a.output === b.output && a.inputTokens === b.inputTokens && a.outputTokens === b.outputTokens,
    )
  )
}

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
  const reasoningTokens = Math.max(estimateTokens(reasoning), fields.reasoningTokens ?? 0)
  const ownTokens = MESSAGE_OVERHEAD + sum(texts, estimateTokens) + reasoningTokens + mediaTokens(media)
  const tokens = ownTokens + sum(calls, (call) => call.inputTokens + call.outputTokens)
  return {
    id,
    key,
    role,
    time,
    checkpoint,
    skill,
    instructions: fields.instructions ?? false,
    synthetic: fields.synthetic ?? false,
    texts,
    reasoning,
    reasoningTokens,
    media,
    calls,
    reply: fields.reply,
    partCount: fields.partCount,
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

/** A reply's usage, from the counts that both hosts store. Undefined if the provider gave none. */
export function readReply(
  model: string,
  tokens?: { input: number; cache?: { read: number; write: number } },
): Message["reply"] {
  const { read: cached = 0, write: written = 0 } = tokens?.cache ?? {}
  const input = (tokens?.input ?? 0) + cached + written
  return input > 0 ? { model, input, cached, written } : undefined
}
