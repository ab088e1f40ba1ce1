// Which of the ledger's messages a host's message is.
//
// Within a session the host's id decides, whatever has become of the message's content. A fork renews every id,
// so there the messages are matched once by what a fork keeps, and their ids are noted.

import { keyGiver, keyMoment, keyStem } from "../conversation/keys.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import type { Entry } from "./entries.ts"
import { keyOfID, type Ledger } from "./ledger.ts"

/** The conversation under the ledger's keys. A message that the ledger does not have gets a key that is free. */
export function identify(conversation: Conversation, ledger: Ledger): Conversation {
  if (ledger.unbound) return conversation
  const taken = new Set<string>()
  const isTaken = (key: string): boolean => ledger.messages.has(key) || taken.has(key)
  let isRenamed = false
  const named = conversation.map((message) => {
    if (ledger.messages.get(message.key)?.id === message.id) return message
    const key = keyOfID(ledger, message.id) ?? freeKey(message, isTaken)
    taken.add(key)
    if (key === message.key) return message
    isRenamed = true
    return { ...message, key }
  })
  return isRenamed ? named : conversation
}

function freeKey(message: Message, isTaken: (key: string) => boolean): string {
  let key = keyStem(message)
  for (let twin = 1; isTaken(key); twin++) key = `${keyStem(message)}#${twin}`
  return key
}

/** For each of the ledger's keys, the one that the message would get on a machine with no journal. */
export function portableKeys(history: Conversation): Map<string, string> {
  const keyFor = keyGiver()
  return new Map(history.map((message) => [message.key, keyFor(message)]))
}

/** Whether some messages differ only by their order, which an undo or a deletion may have changed. */
export const hasTwins = ({ messages }: Ledger): boolean => messages.keys().some((key) => key.includes("#"))

/**
 * Matches a whole history to the ledger's keys. A fork's message is the one at its place in the `parent`'s history.
 * Failing that, it goes by time, role, first call and order, and at last by time and role.
 */
export function matchIDs(
  history: Conversation,
  ledger: Ledger,
  parent: Conversation = [],
): Extract<Entry, { type: "ids" }> {
  const ids = new Map<string, string>()
  const unknown = history.filter(({ id, key }, index) => {
    const original = parent[index]?.key === key ? parent[index].id : id
    const known = keyOfID(ledger, id) ?? keyOfID(ledger, original)
    if (known !== undefined) ids.set(known, id)
    return known === undefined
  })
  const unmatched = unknown.filter(({ id, key }) => {
    if (!ledger.messages.has(key) || ids.has(key)) return true
    ids.set(key, id)
    return false
  })
  // These may have lost their first call since they were named.
  const free = ledger.messages.keys().filter((key) => !ids.has(key))
  for (const message of unmatched) {
    const key = free.find((one) => one.startsWith(keyMoment(message)) && !ids.has(one))
    if (key) ids.set(key, message.id)
  }
  return { type: "ids", keys: [...ids.keys()], ids: [...ids.values()] }
}
