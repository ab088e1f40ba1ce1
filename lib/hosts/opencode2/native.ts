// A provider's own compaction serves only the model that made it. For any other, the host sends the messages before it
// again, though it no longer shows them to a plugin. They then rejoin the conversation from our archive.

import type { Conversation, Message } from "../../conversation/message.ts"
import type { Checkpoint } from "./archive.ts"
import type { CheckpointRow } from "./read.ts"
import type { HookMessage } from "./write.ts"

export const isNative = ({ native }: CheckpointRow): boolean => native?.messages !== undefined

/** Whether the host, about to send these messages, has passed over its provider's checkpoint. */
export const lacksNativeCheckpoint = (messages: readonly HookMessage[]): boolean =>
  !messages.some(({ content }) => content.some(({ type }) => type === "compaction"))

export interface Revived {
  messages: Conversation
  /** The last of the host's own compactions, at which they start. */
  checkpoint?: Checkpoint
}

/** What the host sends again, of all that came before a provider's checkpoint. Such a checkpoint has no text. */
export function revive(earlier: Conversation): Revived {
  const readable = earlier.filter(({ checkpoint, texts }) => !checkpoint || texts.some(({ text }) => text))
  const own = readable.findLast(({ checkpoint }) => checkpoint)
  if (!own) return { messages: readable }
  return { messages: readable.slice(readable.indexOf(own)), checkpoint: { id: own.id, time: { created: own.time } } }
}

/** A fork renews every id, while its archive has its parent's. So there a message goes by its order and its content. */
export function withArchivedIDs(
  messages: readonly HookMessage[],
  archived: Conversation,
  storedIDs: readonly string[],
): HookMessage[] {
  const known = new Set([...storedIDs, ...archived.map(({ id }) => id)])
  let position = -1
  return messages.map((message) => {
    if (message.id === undefined || known.has(message.id)) return message
    const found = archived.findIndex((original, index) => index > position && isCopyOf(message, original))
    if (found < 0) return message
    position = found
    return { ...message, id: archived[found]?.id }
  })
}

function isCopyOf({ role, content, metadata }: HookMessage, original: Message): boolean {
  if (role !== original.role) return false
  if (original.checkpoint) return typeof metadata?.recent === "string"
  const [call] = original.calls
  return content.some(({ id, type, text }) =>
    call ? id === call.id : type === "text" && text === original.texts[0]?.text,
  )
}
