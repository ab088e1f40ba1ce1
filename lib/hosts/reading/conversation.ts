// Turns what an adapter found in the host's messages into a conversation.

import { isDeepStrictEqual } from "node:util"
import type { Call, RawCall } from "../../conversation/call.ts"
import { keyGiver } from "../../conversation/keys.ts"
import type { Media } from "../../conversation/media.ts"
import { type Conversation, createMessage, type Message, type MessageFields } from "../../conversation/message.ts"
import { readCall } from "./call.ts"
import type { ToolRows } from "./tools.ts"

export type RawMessage = Omit<MessageFields, "calls"> & { calls?: RawCall[] }

const isRead = (message: RawMessage | Message): message is Message => message.tokens !== undefined

export const readMessage = (raw: RawMessage, key: string, rows: ToolRows): Message =>
  createMessage({ ...raw, calls: raw.calls?.map((call) => readCall(call, rows)) }, key)

/** A message that is just as it was in `previous` stays the same object, so each call is read only once. */
export function readConversation(
  list: readonly (RawMessage | Message)[],
  rows: ToolRows,
  previous: Conversation = [],
): Message[] {
  const hasShifted = list[previous.length - 1]?.id !== previous.at(-1)?.id
  const byID = hasShifted ? new Map(previous.map((message) => [message.id, message])) : undefined
  const newTimes = new Set<number>()
  const reused = list.map((raw, index) => {
    if (isRead(raw)) return raw
    const before = byID ? byID.get(raw.id) : previous[index]
    if (before && isSameMessage(before, raw)) return before
    newTimes.add(raw.time)
    return undefined
  })
  const keyFor = keyGiver()
  return list.map((raw, index) => {
    const message = reused[index]
    // Only a message of the same time can be a new one's twin.
    if (message && !newTimes.has(raw.time)) return message
    const key = keyFor(raw)
    return isRead(raw) ? raw : (message ?? readMessage(raw, key, rows))
  })
}

const allSame = <A, B>(a: readonly A[], b: readonly B[] | undefined, isSame: (a: A, b: B) => boolean): boolean =>
  a.length === (b?.length ?? 0) && a.every((item, index) => isSame(item, b?.[index] as B))

const isSameMedia = (a: Media, b: Media): boolean => a.url === b.url

const isSameCall = ({ raw, media }: Call, now: RawCall): boolean =>
  raw.id === now.id &&
  raw.output === now.output &&
  raw.outputTokens === now.outputTokens &&
  isDeepStrictEqual(raw.input, now.input) &&
  allSame(media, now.media, isSameMedia)

const isSameMessage = (message: Message, now: RawMessage): boolean =>
  message.id === now.id &&
  message.reasoning === (now.reasoning ?? "") &&
  message.signed === now.signed &&
  message.reply?.input === now.reply?.input &&
  allSame(message.texts, now.texts, (a, b) => a.text === b.text && a.author === b.author) &&
  allSame(message.media, now.media, isSameMedia) &&
  allSame(message.calls, now.calls, isSameCall)

/** A reply's usage, from the counts that both hosts store. Undefined if the provider gave none. */
export function readReply(
  model: string,
  tokens?: { input: number; cache?: { read: number; write: number } },
): Message["reply"] {
  const { read: cached = 0, write: written = 0 } = tokens?.cache ?? {}
  const input = (tokens?.input ?? 0) + cached + written
  return input > 0 ? { model, input, cached, written } : undefined
}
