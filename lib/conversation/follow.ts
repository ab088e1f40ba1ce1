// A conversation mostly grows at its end, so what is worked out from it is extended, and not built again.
//
// The exception is the last prompt. A host adds its reminders to that for as long as it is the last, so it changes as the
// next turn begins. A copy of the follower from just before it lets only that turn be followed again.

import { type Conversation, isPrompt, type Message, sharedLength } from "./message.ts"

export interface Follower<Self> {
  add(message: Message): void
  /** One with all of its state, and that shares nothing which `add` changes. Not needed if `add` costs no more. */
  copy?(): Self
}

/** A follower that has seen the first `length` messages. */
interface Stage<Kind> {
  length: number
  follower: Kind
}

/**
 * Returns a function that gives a follower which has seen exactly this conversation. The same follower goes on with a
 * longer one, so use it at once and do not keep it.
 */
export function following<Kind extends Follower<Kind>>(create: () => Kind): (conversation: Conversation) => Kind {
  const byFirstMessage = new WeakMap<Message, { seen: Conversation; latest: Stage<Kind>; spare?: Stage<Kind> }>()
  return (conversation) => {
    const [first] = conversation
    const known = first && byFirstMessage.get(first)
    if (known?.seen === conversation) return known.latest.follower
    const shared = sharedLength(known?.seen ?? [], conversation)
    const start = [known?.latest, known?.spare].find((stage) => stage && stage.length <= shared)
    const { length, follower } = start ?? { length: 0, follower: create() }
    let spare = start === known?.latest ? known?.spare : undefined
    const lastPrompt = conversation.findLast(isPrompt)
    for (const [index, message] of conversation.slice(length).entries()) {
      if (message === lastPrompt && follower.copy) spare = { length: length + index, follower: follower.copy() }
      follower.add(message)
    }
    const latest = { length: conversation.length, follower }
    if (first) byFirstMessage.set(first, { seen: conversation, latest, spare })
    return follower
  }
}
