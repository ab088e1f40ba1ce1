// Reads opencode 1's messages as a conversation.
import type { Hooks } from "@opencode-ai/plugin"
import {
  type Call,
  type Conversation,
  createCall,
  createConversation,
  isRecord,
  type Media,
  type MessageFields,
} from "../../conversation/message.ts"
import type { History } from "../../session/host.ts"

type Transform = NonNullable<Hooks["experimental.chat.messages.transform"]>
export type HostMessage = Parameters<Transform>[1]["messages"][number]
export type Part = HostMessage["parts"][number]
export type TextPart = Extract<Part, { type: "text" }>
export type ToolPart = Extract<Part, { type: "tool" }>

/** A conversation, and the host's message behind each of its keys. */
export interface Reading {
  conversation: Conversation
  sources: Map<string, HostMessage>
}

export const isSentText = (part: Part): part is TextPart => part.type === "text" && !part.ignored

/** The host inlines text files and folders as text parts of their own. */
export const isMedia = (part: Part): part is Extract<Part, { type: "file" }> =>
  part.type === "file" && part.mime !== "text/plain" && part.mime !== "application/x-directory"

export const isWellFormed = (message: unknown): message is HostMessage =>
  isRecord(message) && isRecord(message.info) && typeof message.info.role === "string" && Array.isArray(message.parts)

const isWellFormedPart = (part: unknown): boolean =>
  isRecord(part) &&
  (part.type !== "tool" || (isRecord(part.state) && typeof part.tool === "string")) &&
  ((part.type !== "text" && part.type !== "reasoning") || typeof part.text === "string")

/** Leaves out what the host would not send, and whatever another plugin left malformed. */
export function read(messages: readonly unknown[]): Reading {
  const sent = messages
    .filter(isWellFormed)
    .map((message) =>
      message.parts.every(isWellFormedPart) ? message : { ...message, parts: message.parts.filter(isWellFormedPart) },
    )
    .filter(isSent)
  const conversation = createConversation(sent.map(fieldsOf))
  return { conversation, sources: new Map(conversation.map(({ key }, index) => [key, sent[index] as HostMessage])) }
}

function isSent({ info, parts }: HostMessage): boolean {
  if (info.role === "user") return parts.some((part) => part.type !== "text" || (isSentText(part) && part.text !== ""))
  const content = parts.some(({ type }) => type === "text" || type === "tool")
  return content && (!info.error || info.error.name === "MessageAbortedError")
}

function fieldsOf({ info, parts }: HostMessage): MessageFields {
  const common = {
    id: info.id,
    time: info.time?.created ?? 0,
    texts: parts.filter(isSentText).map(({ text }) => text),
    media: parts.filter(isMedia).map(mediaOf),
  }
  if (info.role === "user")
    return { ...common, role: "user", checkpoint: parts.some(({ type }) => type === "compaction") }
  const { tokens } = info
  const input = tokens ? tokens.input + (tokens.cache?.read ?? 0) + (tokens.cache?.write ?? 0) : 0
  return {
    ...common,
    role: "assistant",
    checkpoint: info.summary === true,
    reasoning: parts.flatMap((part) => (part.type === "reasoning" ? [part.text] : [])).join("\n"),
    calls: parts.filter((part) => part.type === "tool").map(callOf),
    reply: input > 0 ? { model: `${info.providerID}/${info.modelID}`, input } : undefined,
  }
}

const mediaOf = ({ mime, url }: Media): Media => ({ mime, url })

/** What an aborted command had printed; the host sends that in place of the error. */
export function partialOutput({ state }: ToolPart): string | undefined {
  const metadata = state.status === "error" ? state.metadata : undefined
  return metadata?.interrupted === true && typeof metadata.output === "string" ? metadata.output : undefined
}

const CLEARED_TOKENS = 10

function callOf(part: ToolPart): Call {
  const { state } = part
  const call = {
    id: String(part.callID),
    tool: part.tool,
    input: state.input,
    fixed: part.metadata?.providerExecuted === true,
  }
  if (state.status === "error")
    return createCall({ ...call, failed: true, output: partialOutput(part) ?? String(state.error) })
  if (state.status !== "completed") return createCall({ ...call, failed: true, fixed: true, output: "interrupted" })
  const done = { ...call, output: typeof state.output === "string" ? state.output : JSON.stringify(state.output ?? "") }
  if (state.time?.compacted) return createCall({ ...done, fixed: true, outputTokens: CLEARED_TOKENS })
  return createCall({ ...done, media: state.attachments?.map(mediaOf) })
}

/** After a compaction the host sends its request and summary, the tail that it kept, and then all that is newer. */
export function readHistory(stored: readonly HostMessage[]): History {
  const { conversation: all, sources } = read(stored)
  const summary = all.findLast(({ key, checkpoint }) => {
    const info = sources.get(key)?.info
    return checkpoint && info?.role === "assistant" && info.finish && !info.error
  })
  const info = summary && sources.get(summary.key)?.info
  const start = all.findIndex(({ id }) => info?.role === "assistant" && id === info.parentID)
  const request = all[start]
  if (!summary || !request) return { all, current: all }

  const part = sources.get(request.key)?.parts.find(({ type }) => type === "compaction")
  const tailID = part && "tail_start_id" in part ? part.tail_start_id : undefined
  const tailStart = stored.findIndex((message) => message.info.id === tailID)
  const tailIDs = new Set(tailStart < 0 ? [] : stored.slice(tailStart).map((message) => message.info.id))
  const tail = all.slice(0, start).filter(({ id }) => tailIDs.has(id))
  const end = all.indexOf(summary) + 1
  return { all, current: [...all.slice(start, end), ...tail, ...all.slice(end)] }
}
