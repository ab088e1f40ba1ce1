// Fits a view into the turns that the history had. Mistral's templates refuse a request unless user and assistant take
// turns, tool traffic aside, and GLM and older GPT models drop all reasoning before the last user message. So a summary
// is a user message only where it stands for one. Elsewhere it rides on the prompt or the tool result before it.

import { withoutEcho } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { memoize } from "../text/memo.ts"
import type { Item, Shown, View } from "./view.ts"
import { inserted, isShown } from "./view.ts"

export interface Outgoing {
  item: Item
  /** "joined" goes onto the end of the latest user message, and "reply" is a line of ours in the model's role. */
  as: "message" | "joined" | "reply"
}

/** For a covered answer between a step and the next prompt. It is the only text that we put in the model's mouth. */
const COVERED_REPLY = "(Summarised above.)"

export function arrangeTurns(view: View, conversation: Conversation): Outgoing[] {
  const repliesBefore = findRepliesBeforePrompts(conversation)
  const outgoing: Outgoing[] = []
  let usersTurn = true
  /** The latest step since the last user message, and the latest one with a result that we may add to. */
  let stepped = false
  let carrier: { item: Shown } | undefined

  for (const item of view) {
    if (isShown(item) && item.message.role === "assistant") {
      const entry = { item, as: "message" as const }
      outgoing.push(entry)
      if (!item.calls.length) usersTurn = true
      else stepped = true
      if (item.calls.some(({ call }) => !call.hostOwned)) carrier = entry
      continue
    }
    if (!isShown(item) && !usersTurn) {
      if (carrier) carrier.item = withTrailer(carrier.item, item.text)
      else outgoing.push({ item, as: "joined" })
      continue
    }
    // The tail that a native compaction keeps may start on a step, with no prompt between it and the summary.
    if (
      !isShown(item) &&
      item.block &&
      item.message.role === "assistant" &&
      lastMessage(outgoing)?.message.checkpoint
    ) {
      outgoing.push({ item, as: "joined" })
      continue
    }
    const lostReply = usersTurn ? undefined : repliesBefore.get(item.message.id)
    if (lostReply && stepped) outgoing.push({ item: inserted(COVERED_REPLY, lostReply), as: "reply" })
    // A summary has taken the user's turn already if it covers a prompt that is pinned, or one just before this.
    const isTurnTaken =
      !usersTurn && !stepped && (lostReply !== undefined || lastMessage(outgoing)?.kind === "inserted")
    outgoing.push({ item, as: isTurnTaken ? "joined" : "message" })
    usersTurn = false
    stepped = false
    carrier = undefined
  }
  return outgoing
}

const lastMessage = (outgoing: readonly Outgoing[]): Item | undefined =>
  outgoing.findLast(({ as }) => as === "message")?.item

const isAnswer = memoize(({ calls, texts }: Message) => !calls.length && texts.some((text) => withoutEcho(text).trim()))

/** By the id of each user message, the answer that closed the turn before it, if one did. */
function findRepliesBeforePrompts(conversation: Conversation): Map<string, Message> {
  const replies = new Map<string, Message>()
  let reply: Message | undefined
  for (const message of conversation) {
    if (message.role === "user") {
      if (reply) replies.set(message.id, reply)
      reply = undefined
    } else if (isAnswer(message)) {
      reply = message
    }
  }
  return replies
}

function withTrailer(step: Shown, text: string): Shown {
  const last = step.calls.findLastIndex(({ call }) => !call.hostOwned)
  return {
    ...step,
    calls: step.calls.map((view, index) =>
      index === last ? { ...view, trailer: `${view.trailer}\n\n${text}` } : view,
    ),
  }
}
