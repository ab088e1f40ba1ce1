// A conversation mostly grows at its end, so what is worked out from it is extended, and not built again.

import { type Conversation, type Message, sharedLength } from "./message.ts"

export interface Follower {
  add(message: Message): void
}

/**
 * Returns a function that gives a follower which has seen exactly this conversation. The same follower goes on with a
 * longer one, so use it at once and do not keep it.
 */
export function following<Kind extends Follower>(create: () => Kind): (conversation: Conversation) => Kind {
  const byFirstMessage = new WeakMap<Message, { seen: Conversation; follower: Kind }>()
  return (conversation) => {
    const [first] = conversation
    const known = first && byFirstMessage.get(first)
    const goesOn =
      known && (known.seen === conversation || sharedLength(known.seen, conversation) === known.seen.length)
    const { seen, follower } = goesOn ? known : { seen: [], follower: create() }
    for (const message of conversation.slice(seen.length)) follower.add(message)
    if (first) byFirstMessage.set(first, { seen: conversation, follower })
    return follower
  }
}
