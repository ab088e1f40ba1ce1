// Fits a view into the turns that the history had. Mistral's templates refuse a request unless user and assistant take
// turns, tool traffic aside, and GLM and older GPT models drop all reasoning before the last user message. So a summary
// is a user message only where it stands for one. Elsewhere it rides on the prompt or the tool result before it.

import { withoutEcho } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { type Item, inserted, isShown, type Shown, type View } from "./view.ts"

export interface Outgoing {
  item: Item
  /** "joined" goes onto the end of the latest user message, and "reply" is a line of ours in the model's role. */
  as: "message" | "joined" | "reply"
}

/**
 * Holds the place of a covered prompt or answer, where the turns around it stay. For an answer it is the only text that
 * we put in the model's mouth.
 */
const COVERED = "(Summarised above.)"

export function arrangeTurns(view: View, conversation: Conversation): Outgoing[] {
  const outgoing: Outgoing[] = []
  let usersTurn = true
  /** The latest step since the last user message or answer, and the latest one with a result that we may add to. */
  let stepped = false
  let carrier: { item: Shown } | undefined

  function takeTurn(entry: Outgoing, by: Message["role"]): void {
    outgoing.push(entry)
    usersTurn = by === "assistant"
    stepped = false
    carrier = undefined
  }

  let position = 0
  for (const item of view) {
    position = positionFrom(position, item.message, conversation)
    const isModels = item.message.role === "assistant"
    // The history had the other side speak here, and the view has not.
    const lost = usersTurn === isModels ? turnBefore(position, conversation) : undefined
    const followsAnswer = !isShown(item) && item.copy !== undefined && !stepped
    // The tail that a native compaction keeps may start on a step, so a summary of that has no prompt to stand for.
    const standsForPrompt = usersTurn && (!isModels || lost !== undefined || !outgoing.length || followsAnswer)

    if (isShown(item) && isModels) {
      if (lost) takeTurn({ item: inserted(COVERED, lost), as: "message" }, "user")
      const entry = { item, as: "message" as const }
      if (!item.calls.length) takeTurn(entry, "assistant")
      else outgoing.push(entry)
      stepped ||= item.calls.length > 0
      if (item.calls.some(({ call }) => !call.hostOwned)) carrier = entry
    } else if (!isShown(item) && !standsForPrompt) {
      if (carrier) carrier.item = withTrailer(carrier.item, item.text)
      else outgoing.push({ item, as: "joined" })
    } else {
      if (lost && !isModels && stepped) takeTurn({ item: inserted(COVERED, lost), as: "reply" }, "assistant")
      // A summary has taken the user's turn already if it covers a prompt that is pinned, or one just before this.
      const followsSummary = lastMessage(outgoing)?.kind === "inserted" && outgoing.at(-1)?.item.kind === "inserted"
      const isTurnTaken = !usersTurn && !stepped && (lost !== undefined || followsSummary)
      takeTurn({ item, as: isTurnTaken ? "joined" : "message" }, "user")
    }
  }
  return outgoing
}

const lastMessage = (outgoing: readonly Outgoing[]): Item | undefined =>
  outgoing.findLast(({ as }) => as === "message")?.item

/**
 * A view is in its conversation's order, so each search goes on from the last. It goes by id, since the ledger may have
 * given the view's message another key, and so made it a copy.
 */
function positionFrom(start: number, { id }: Message, conversation: Conversation): number {
  for (let index = Math.max(0, start); index < conversation.length; index++)
    if (conversation[index]?.id === id) return index
  return -1
}

/** For a user message, the answer just before it; for a step, the prompt that opened its turn. */
function turnBefore(position: number, conversation: Conversation): Message | undefined {
  const isStep = conversation[position]?.role === "assistant"
  for (let index = position - 1; index >= 0; index--) {
    const before = conversation[index]
    if (before?.role !== "assistant") return isStep ? before : undefined
    if (before.calls.length) continue
    if (isStep) return undefined
    if (before.texts.some(({ text }) => withoutEcho(text).trim())) return before
  }
  return undefined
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
