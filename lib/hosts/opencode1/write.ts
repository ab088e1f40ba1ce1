// Turns a view back into opencode 1's messages. The host's own objects are never changed.

import { arrangeTurns } from "../../pipeline/turns.ts"
import { type CallView, type Inserted, isShown, type Shown, type View } from "../../pipeline/view.ts"
import {
  type HostMessage,
  isMedia,
  isSentText,
  isWellFormedPart,
  type Part,
  partialOutput,
  type Reading,
  type TextPart,
  type ToolPart,
} from "./read.ts"

export function write(view: View, { conversation, sourceOf }: Reading): HostMessage[] {
  const messages: HostMessage[] = []
  for (const { item, as } of arrangeTurns(view, conversation)) {
    const source = sourceOf(item.message.id)
    if (!source) continue
    const message = isShown(item) ? edited(item, source) : as === "reply" ? reply(item, source) : inserted(item, source)
    const joins = as === "joined" ? messages.findLast(({ info }) => info.role === "user") : undefined
    if (joins) joins.parts = withParts(joins, message.parts)
    else messages.push(message)
  }
  return messages
}

/** A compaction's request has no text of its own: the host words it like this, and what we add goes before that. */
const COMPACTION_REQUEST = "What did we do so far?"

function withParts({ info, parts }: HostMessage, added: readonly Part[]): Part[] {
  const last = parts.at(-1)
  const isRequest =
    parts.some(({ type }) => type === "compaction") ||
    (last?.type === "text" && last.synthetic && last.text === COMPACTION_REQUEST)
  if (!isRequest) return [...parts, ...added]
  const others = parts.filter(
    (part) => part.type !== "compaction" && !(part.type === "text" && part.text === COMPACTION_REQUEST),
  )
  return [...others, ...added, textPart(info, COMPACTION_REQUEST)]
}

const textPart = ({ id, sessionID }: HostMessage["info"], text: string): TextPart => ({
  id: `prt_dcp_${id}`,
  sessionID,
  messageID: id,
  type: "text",
  text,
  synthetic: true,
})

const reply = ({ text }: Inserted, { info }: HostMessage): HostMessage => ({ info, parts: [textPart(info, text)] })

function inserted({ text, block, copy }: Inserted, { info }: HostMessage): HostMessage {
  const model = info.role === "user" ? info.model : { providerID: info.providerID, modelID: info.modelID }
  const agent = info.role === "user" ? info.agent : info.mode
  const id = `${info.id}_dcp${block?.id ?? (copy ? `_${copy.message}_${copy.call}_${copy.passage}` : "")}`
  const user = {
    id,
    sessionID: info.sessionID,
    role: "user",
    time: { created: info.time?.created },
    agent,
    model,
  } as const
  return { info: user, parts: [textPart(user, text)] }
}

function edited(item: Shown, source: HostMessage): HostMessage {
  const parts: Part[] = []
  let nextText = 0
  let nextCall = 0
  for (const part of source.parts) {
    if (!isWellFormedPart(part)) continue
    const { type } = part
    if (type === "tool") parts.push(withCallView(item.withoutReasoning ? unsigned(part) : part, item.calls[nextCall++]))
    else if (type === "text" && isSentText(part)) {
      const text = textToSend(item, nextText++, part.text)
      if (text === part.text) parts.push(part)
      else if (text) parts.push({ ...part, text })
    } else if (!(type === "reasoning" ? item.withoutReasoning : item.withoutMedia && isMedia(part))) parts.push(part)
  }
  if (item.trailer && !item.texts.length) parts.push(textPart(source.info, item.trailer.trim()))
  return { ...source, parts }
}

/** OpenRouter's SDK keeps a copy of a step's signed reasoning on its calls, and sends that too. */
function unsigned(part: ToolPart): ToolPart {
  const { openrouter, ...metadata } = part.metadata ?? {}
  return openrouter ? { ...part, metadata } : part
}

/** What the view leaves as it was goes as the host has it now. */
function textToSend({ message, texts, shortened, trailer }: Shown, index: number, hostText: string): string {
  const isLast = index === texts.length - 1
  if (shortened !== undefined && index < texts.length) return isLast ? shortened + trailer : ""
  const text = texts[index] === message.texts[index]?.text ? hostText : (texts[index] ?? hostText)
  return isLast ? text + trailer : text
}

function withCallView(part: ToolPart, view: CallView | undefined): ToolPart {
  if (!view) return part
  const { state } = part
  const input = view.input ?? state.input
  const own =
    state.status === "completed" ? state.output : state.status === "error" && (partialOutput(part) ?? state.error)
  const text = (view.output ?? (typeof own === "string" ? own : view.call.output)) + view.trailer
  if (view.call.hostOwned || (state.status !== "completed" && state.status !== "error"))
    return { ...part, state: { ...state, input } }
  if (state.status === "completed") {
    return { ...part, state: { ...state, input, output: text, ...(view.output !== undefined && { attachments: [] }) } }
  }
  const metadata = partialOutput(part) === undefined ? state.metadata : { ...state.metadata, output: text }
  return { ...part, state: { ...state, input, error: text, metadata } }
}
