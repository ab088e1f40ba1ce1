// Reads opencode 1's messages as a conversation.

import type { Hooks } from "@opencode-ai/plugin"
import { parse } from "jsonc-parser"
import { type Author, type Text, writtenBy } from "../../conversation/authors.ts"
import type { RawCall } from "../../conversation/call.ts"
import type { Media } from "../../conversation/media.ts"
import type { Conversation, Message } from "../../conversation/message.ts"
import type { History, SessionInfo } from "../../session/host.ts"
import type { Refusal } from "../../session/refusal.ts"
import { isRecord } from "../../text/values.ts"
import { type RawMessage, readConversation, readReply } from "../reading/conversation.ts"
import { readDiff, stringAt, withSlashes } from "../reading/files.ts"
import { readAnswers, readInnerCalls } from "../reading/metadata.ts"
import { coveredFor, lastReadBy, type Reader } from "../reading/previous.ts"
import { holdsClaudeSignature } from "../reading/signature.ts"
import { actionOf, type ToolRows } from "../reading/tools.ts"

type Transform = NonNullable<Hooks["experimental.chat.messages.transform"]>
export type HostMessage = Parameters<Transform>[1]["messages"][number]
export type Part = HostMessage["parts"][number]
export type TextPart = Extract<Part, { type: "text" }>
export type ToolPart = Extract<Part, { type: "tool" }>

/** A conversation, and the host's message behind each of its ids. */
export interface Reading {
  conversation: Conversation
  sourceOf(id: string): HostMessage | undefined
}

export const isSentText = (part: Part): part is TextPart => part.type === "text" && !part.ignored

/** The host inlines text files and folders as text parts of their own. */
export const isMedia = (part: Part): part is Extract<Part, { type: "file" }> =>
  part.type === "file" && part.mime !== "text/plain" && part.mime !== "application/x-directory"

export function isWellFormed(message: unknown): message is HostMessage {
  const { info, parts } = (message ?? {}) as Partial<HostMessage>
  return typeof info?.role === "string" && Array.isArray(parts)
}

export function isWellFormedPart(part: Part | undefined): boolean {
  const type = part?.type
  if (type === "tool") return isRecord(part.state) && typeof part.tool === "string"
  return type === "text" || type === "reasoning" ? typeof part.text === "string" : Boolean(type)
}

/** Leaves out what the host would not send, and whatever another plugin left malformed. */
export function read(messages: readonly unknown[], rows: ToolRows, session: Reader = {}): Reading {
  const covered = coveredFor(session)
  const sender = session.info?.subagent ? "parent" : "user"
  const sources = new Map<string, HostMessage>()
  const list: (RawMessage | Message)[] = []
  for (const message of messages) {
    if (!isWellFormed(message)) continue
    let id = `${message.info.id}`
    // Another plugin may have added a message under an id that is in use.
    if (sources.has(id)) id += `#${list.length}`
    const fields = covered.get(id) ?? readFields(message, id, sender)
    if (!fields) continue
    sources.set(id, message)
    list.push(fields)
  }
  return { conversation: readConversation(list, rows, lastReadBy(session)), sourceOf: (id) => sources.get(id) }
}

/** In one loop, since this runs on every part of the session with each request. */
function readFields({ info, parts }: HostMessage, id: string, sender: Author): RawMessage | undefined {
  const texts: Text[] = []
  const thoughts: string[] = []
  const media: Media[] = []
  const calls: RawCall[] = []
  const folder = info.role === "assistant" ? info.path?.cwd : undefined
  let compaction = false
  let signed: true | undefined
  for (const part of parts) {
    if (!isWellFormedPart(part)) continue
    // OpenRouter's SDK keeps signed reasoning on a step's calls too.
    if ((part.type === "reasoning" || part.type === "tool") && holdsClaudeSignature(part.metadata)) signed = true
    if (part.type === "tool")
      calls.push({ id: String(part.callID), tool: part.tool, input: part.state.input, folder, ...readResult(part) })
    else if (part.type === "reasoning") thoughts.push(part.text)
    else if (part.type === "compaction") compaction = true
    else if (isSentText(part))
      texts.push(info.role === "user" ? readText(part, sender, texts.at(-1)) : writtenBy("model", part.text))
    else if (isMedia(part)) media.push(toMedia(part))
  }
  const time = info.time?.created ?? 0
  if (info.role === "user") {
    const typed = parts.find((part) => part?.type === "subtask")?.prompt
    const sent = compaction || media.length > 0 || texts.some(({ text }) => text) || typed !== undefined
    return sent ? { id, time, role: "user", texts, typed, media, checkpoint: compaction } : undefined
  }
  if (texts.length + calls.length === 0 || (info.error && info.error.name !== "MessageAbortedError")) return undefined
  return {
    id,
    time,
    role: "assistant",
    texts,
    calls,
    reasoning: thoughts.join("\n"),
    signed,
    // With no reasoning part, nothing of it is sent back.
    reasoningTokens: thoughts.length ? info.tokens?.reasoning : 0,
    checkpoint: info.summary === true,
    reply: readReply(`${info.providerID}/${info.modelID}`, info.tokens),
  }
}

/** The host's own line before the content of an attached file. */
const ATTACHMENT = /^Called the Read tool with the following input: \{"filePath":("(?:[^"\\]|\\.){1,1000}")/

function readText({ text, synthetic }: TextPart, sender: Author, before?: Text): Text {
  if (!synthetic) return writtenBy(sender, text)
  const path = before?.author === "host" ? ATTACHMENT.exec(before.text)?.[1] : undefined
  return path ? { text, author: "file", path: withSlashes(String(parse(path))) } : writtenBy("host", text)
}

/** The provider's error, if that is the latest reply. The host keeps it in the history, and never sends it. */
export function latestRefusal(messages: readonly unknown[]): Refusal | undefined {
  const info = messages.findLast((one): one is HostMessage => isWellFormed(one) && one.info.role === "assistant")?.info
  if (info?.role !== "assistant" || !isRecord(info.error?.data)) return undefined
  const { message, responseBody }: Record<string, unknown> = info.error.data
  const error = [message, responseBody].filter(Boolean).join("\n")
  return { model: `${info.providerID}/${info.modelID}`, error, time: info.time?.created ?? 0 }
}

const toMedia = ({ mime, url }: Media): Media => ({ mime, url })

/** What an aborted command had printed; the host sends that in place of the error. */
export function partialOutput({ state }: ToolPart): string | undefined {
  const metadata = state.status === "error" ? state.metadata : undefined
  return metadata?.interrupted === true && typeof metadata.output === "string" ? metadata.output : undefined
}

/** The size of the line that the host sends for a result that its own pruning has cleared. */
const CLEARED_TOKENS = 10
/** This host stores only the error's text, so a refusal is known by the host's exact words. */
const REFUSAL =
  /^(?:Error: )?The user (?:dismissed this question$|rejected permission to use this specific tool call(?:\.$| with the following feedback: (.*)))/s

function readResult(part: ToolPart): Omit<RawCall, "id" | "tool"> {
  const { state } = part
  const hostOwned = part.metadata?.providerExecuted === true
  const metadata = ("metadata" in state && isRecord(state.metadata) && state.metadata) || {}
  const [session, inner] = [stringAt(metadata, "sessionId"), readInnerCalls(metadata)]
  if (state.status === "error") {
    const output = partialOutput(part) ?? String(state.error)
    const refusal = REFUSAL.exec(String(state.error))
    // An MCP server words its own errors, and could word one like this.
    const said = actionOf(part.tool, {}) === "other" ? undefined : refusal?.[1]
    return { output, failed: true, refused: refusal !== null, said, hostOwned, session, inner }
  }
  if (state.status !== "completed") return { output: "interrupted", failed: true, hostOwned: true }
  const output = typeof state.output === "string" ? state.output : JSON.stringify(state.output ?? "")
  if (state.time?.compacted) return { output, hostOwned: true, outputTokens: CLEARED_TOKENS, session }
  const exit = state.metadata?.exit
  return {
    output,
    hostOwned,
    session,
    exitCode: typeof exit === "number" ? exit : undefined,
    diff: readDiff(metadata),
    said: readAnswers(metadata),
    inner,
    carried: state.metadata?.dcp,
    media: state.attachments?.map(toMedia),
  }
}

/** After a compaction the host sends its request and summary, the tail that it kept, and then all that is newer. */
export function readHistory(
  stored: readonly HostMessage[],
  rows: ToolRows,
  info?: SessionInfo,
  known?: Conversation,
): History {
  const { conversation: all, sourceOf } = read(stored, rows, { info, lastRead: known })
  const summary = all.findLast(({ id, checkpoint }) => {
    const step = sourceOf(id)?.info
    return checkpoint && step?.role === "assistant" && step.finish && !step.error
  })
  const step = summary && sourceOf(summary.id)?.info
  const start = all.findIndex(({ id }) => step?.role === "assistant" && id === step.parentID)
  const request = all[start]
  if (!summary || !request) return { all, current: all }

  const part = sourceOf(request.id)?.parts.find(({ type }) => type === "compaction")
  const tailID = part && "tail_start_id" in part ? part.tail_start_id : undefined
  const tailStart = stored.findIndex((message) => message.info.id === tailID)
  const tailIDs = new Set(tailStart < 0 ? [] : stored.slice(tailStart).map((message) => message.info.id))
  const tail = all.slice(0, start).filter(({ id }) => tailIDs.has(id))
  const end = all.indexOf(summary) + 1
  return { all, current: [...all.slice(start, end), ...tail, ...all.slice(end)] }
}
