// Applies a view to the list that opencode 2's hooks hand over. What is not in the conversation passes through.

import type { Conversation, Message } from "../../conversation/message.ts"
import { arrangeTurns, type Outgoing } from "../../pipeline/turns.ts"
import { type CallView, isShown, type Shown, type View } from "../../pipeline/view.ts"
import { isRecord } from "../../text/values.ts"
import { flatten } from "./checkpoint.ts"
import { REPORT_TEXT } from "./read.ts"

export interface HookPart {
  type: string
  id?: string
  name?: string
  text?: string
  input?: unknown
  result?: { type: string; value: unknown }
}

export interface HookMessage {
  id?: string
  role: string
  content: readonly HookPart[]
  metadata?: Record<string, unknown>
}

/** Without our reports, and without whatever another plugin left malformed. */
export const sendable = (messages: readonly unknown[]): HookMessage[] =>
  messages
    .filter((message): message is HookMessage => isRecord(message) && Array.isArray(message.content))
    .map((message) =>
      message.content.every(isRecord)
        ? message
        : { ...message, content: message.content.filter((part) => isRecord(part)) },
    )
    .filter(({ role, content }) => role !== "user" || content[0]?.text !== REPORT_TEXT)

/** What goes inside a checkpoint. */
export interface Recent {
  /** The part of the conversation that lives there. */
  tail: Conversation
  /** With no such part, makes the host's own text safe to send. */
  trim(hostText: string): string
}

export function write(
  messages: readonly HookMessage[],
  conversation: Conversation,
  view: View,
  { tail, trim }: Recent,
): HookMessage[] {
  const inTail = new Set(tail.map(({ id }) => id))
  const outside = ({ id }: Message): boolean => !inTail.has(id)
  const entriesByID = new Map(conversation.map(({ id }): [string, Outgoing[]] => [id, []]))
  const entries = arrangeTurns(
    view.filter((item) => outside(item.message)),
    conversation.filter(outside),
  )
  for (const entry of entries) entriesByID.get(entry.item.message.id)?.push(entry)
  const known = new Map(conversation.map((message) => [message.id, message]))

  /** Copies go first, since they are older than the tail, which may end on the prompt to be answered. */
  function checkpointWith(head: HookMessage): HookMessage {
    const recent = head.metadata?.recent
    const rebuilt = tail.length
      ? flatten(view.filter((item) => !outside(item.message)))
      : typeof recent === "string"
        ? trim(recent)
        : undefined
    const checkpoint = rebuilt === undefined ? head : withRecent(head, rebuilt)
    const copies = view.flatMap((item) =>
      !isShown(item) && item.copy && item.message.id === head.id ? text(`${item.text}\n\n`) : [],
    )
    return { ...checkpoint, content: [...copies, ...checkpoint.content] }
  }

  const written: HookMessage[] = []
  for (const [head, ...results] of groupSteps(messages)) {
    const message = head.id === undefined ? undefined : known.get(head.id)
    if (!message) written.push(head, ...results)
    else if (message.checkpoint) written.push(checkpointWith(head))
    // A step's results leave with it: the host would send one without its call as it is.
    else for (const entry of entriesByID.get(message.id) ?? []) append(written, entry, [head, ...results])
  }
  return written
}

function append(written: HookMessage[], { item, as }: Outgoing, step: readonly HookMessage[]): void {
  const messages = isShown(item)
    ? step.flatMap((one) => edited(one, item))
    : [{ role: as === "reply" ? "assistant" : "user", content: [text(item.text)] }]
  const index = as === "joined" ? written.findLastIndex(({ role }) => role === "user") : -1
  const joins = written[index]
  if (joins) written[index] = { ...joins, content: [...joins.content, ...messages.flatMap(onNewParagraph)] }
  else written.push(...messages)
}

/** On some wires the host joins a message's texts with nothing between them. */
const onNewParagraph = ({ content }: HookMessage): HookPart[] =>
  content.map((part, index) => (index === 0 && part.type === "text" ? { ...part, text: `\n\n${part.text}` } : part))

/** Each message, with the tool results that answer it. */
export function groupSteps(messages: readonly HookMessage[]): [HookMessage, ...HookMessage[]][] {
  const groups: [HookMessage, ...HookMessage[]][] = []
  for (const message of messages) {
    const step = message.role === "tool" ? groups.findLast(([{ role }]) => role === "assistant") : undefined
    if (step) step.push(message)
    else groups.push([message])
  }
  return groups
}

const text = (value: string): HookPart => ({ type: "text", text: value })

function withRecent(checkpoint: HookMessage, recent: string): HookMessage {
  const stored = `<recent-context>\n${checkpoint.metadata?.recent}\n</recent-context>`
  const content = checkpoint.content.map((part) =>
    part.text === undefined
      ? part
      : { ...part, text: part.text.replace(stored, () => `<recent-context>\n${recent}\n</recent-context>`) },
  )
  return { ...checkpoint, content, metadata: { ...checkpoint.metadata, recent } }
}

function edited(
  source: HookMessage,
  { message, texts, shortened, calls, withoutMedia, withoutReasoning, trailer }: Shown,
): HookMessage[] {
  const content = source.content.flatMap((part): HookPart[] => {
    if (part.type === "reasoning") return withoutReasoning ? [] : [part]
    if (part.type === "media") return withoutMedia ? [] : [part]
    if (part.type === "text") {
      if (shortened !== undefined) return []
      const cleaned = texts[message.texts.findIndex(({ text }) => text === part.text)] ?? part.text
      return cleaned === part.text ? [part] : cleaned ? [{ ...part, text: cleaned }] : []
    }
    const view = calls.find(({ call }) => call.id === part.id)
    if (part.type === "tool-call" && view?.input) return [{ ...part, input: view.input }]
    return part.result && view && !view.call.hostOwned ? [{ ...part, result: writeResult(part.result, view) }] : [part]
  })
  if (shortened !== undefined) content.push(text(shortened))
  const last = content.findLastIndex(({ type }) => type === "text")
  if (trailer && last < 0) content.push(text(trailer.trim()))
  else if (trailer) content[last] = { ...content[last], ...text(content[last]?.text + trailer) }
  return content.length ? [{ ...source, content }] : []
}

function writeResult(
  { type, value }: NonNullable<HookPart["result"]>,
  { output, trailer }: CallView,
): HookPart["result"] {
  if (type === "error" && isRecord(value) && isRecord(value.error)) {
    const error = { ...value.error, message: `${output ?? value.error.message}${trailer}` }
    return { type, value: { ...value, error, ...(output !== undefined && { content: [] }) } }
  }
  if (output !== undefined) return { type: type === "error" ? type : "text", value: output + trailer }
  if (!trailer) return { type, value }
  if (type === "content" && Array.isArray(value)) return { type, value: [...value, text(trailer)] }
  return {
    type: type === "error" ? type : "text",
    value: (typeof value === "string" ? value : JSON.stringify(value)) + trailer,
  }
}
