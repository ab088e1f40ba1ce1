// Which of the ledger's messages a host's message is.
//
// Within a session the host's id decides, whatever has become of the message's content. A fork renews every id, and
// format 1 stored none, so there the messages are matched once by what a fork keeps, and their ids are noted.

import type { Conversation, Message } from "../conversation/message.ts"
import { keyMoment, keyStem } from "../conversation/message.ts"
import type { Entry } from "./entries.ts"
import type { Ledger } from "./ledger.ts"

const withKey = (message: Message, key: string): Message => (message.key === key ? message : { ...message, key })

/** The conversation under the ledger's keys. A message that the ledger does not have gets a key that is free. */
export function identify(conversation: Conversation, ledger: Ledger): Conversation {
  const isSettled = ({ key, id }: Message): boolean => ledger.messages.get(key)?.id === id
  const open = ledger.unbound ? [] : conversation.filter((message) => !isSettled(message))
  if (!open.length) return conversation

  const keys = keysByID(ledger, new Set(open.map(({ id }) => id)))
  const taken = new Set<string>()
  const renamed = new Map(
    open.map((message) => {
      const key = keys.get(message.id) ?? freeKey(message, (one) => ledger.messages.has(one) || taken.has(one))
      taken.add(key)
      return [message, withKey(message, key)]
    }),
  )
  return open.every((message) => renamed.get(message) === message)
    ? conversation
    : conversation.map((message) => renamed.get(message) ?? message)
}

export function keysByID(ledger: Ledger, wanted: ReadonlySet<string | undefined>): Map<string, string> {
  const keys = new Map<string, string>()
  ledger.messages.forEach(({ id }, key) => {
    if (id !== undefined && wanted.has(id)) keys.set(id, key)
  })
  return keys
}

function freeKey(message: Message, isTaken: (key: string) => boolean): string {
  let key = keyStem(message)
  for (let twin = 1; isTaken(key); twin++) key = `${keyStem(message)}#${twin}`
  return key
}

/** Matches a whole history to the ledger's keys: by time, role, first call and order, or failing that by time and role. */
export function matchIDs(history: Conversation, ledger: Ledger): Extract<Entry, { type: "ids" }> {
  const ids = new Map<string, string>()
  const byID = keysByID(ledger, new Set(history.map(({ id }) => id)))
  for (const [id, key] of byID) ids.set(key, id)
  const unmatched = history.filter(({ id, key }) => {
    if (byID.has(id)) return false
    if (!ledger.messages.has(key) || ids.has(key)) return true
    ids.set(key, id)
    return false
  })
  // These may have lost their first call since they were named.
  const free = [...ledger.messages.keys()].filter((key) => !ids.has(key))
  for (const message of unmatched) {
    const key = free.find((one) => one.startsWith(keyMoment(message)) && !ids.has(one))
    if (key) ids.set(key, message.id)
  }
  return { type: "ids", keys: [...ids.keys()], ids: [...ids.values()] }
}
