import { noteElement } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { activeBlocks, type Coverage } from "./sync.ts"
import { blocksIn, type Inserted, type Item, inserted, isShown, type Shown, type View } from "./view.ts"

const CONTINUE = "Continue."

/** Throws if the view leaks or has a hole; mends what a provider would refuse. */
export function check(conversation: Conversation, view: View, coverage: Coverage): View {
  const leak = view.find((item) => isShown(item) && coverage.hidden.has(item.message.key))
  if (leak) throw new Error(`covered message ${leak.message.id} is in the view`)

  const active = activeBlocks(coverage)
  const shown = blocksIn(view)
  const distinct = new Set(shown)
  if (shown.length !== active.length || !active.every((block) => distinct.has(block))) {
    throw new Error(`${shown.length} summaries are in the view, for ${active.length} blocks`)
  }
  return mend(view, conversation)
}

function mend(view: View, conversation: Conversation): View {
  const mended: Item[] = []
  /** The last item, if it is a reply with no call. */
  let answer: Shown | undefined
  let position = 0
  for (const item of view) {
    const isReply = item.kind === "shown" && item.message.role === "assistant"
    const isAnswer = isReply && !item.calls.length
    if (isAnswer && !item.texts.some((text) => text.trim())) continue
    if (isReply && !mended.length) mended.push(note(item, "The conversation resumes here."))
    if (answer) {
      position = conversation.indexOf(answer.message, position)
      if (!isAnsweredBy(answer, item, conversation[position + 1])) mended.push(note(answer, CONTINUE))
    }
    mended.push(item)
    answer = isAnswer ? item : undefined
  }
  return answer ? [...mended, note(answer, CONTINUE)] : mended
}

/**
 * Several providers refuse a request that ends on the model's own text, so a note follows it. Removing the note later
 * would break the cache, so it stays after every reply that no user message follows. A native summary is followed by
 * the tail that was kept, so no request ever ended on it.
 */
const isAnsweredBy = ({ message }: Shown, next: Item, nextInHistory: Message | undefined): boolean =>
  message.checkpoint || !isShown(next) || (next.message.role === "user" && next.message === nextInHistory)

const note = ({ message }: Item, text: string): Inserted => inserted(noteElement(text), message)

/** For a list that the host ends with a prompt of its own, such as a side question. */
export function withoutClosingNote(view: View): View {
  const last = view.at(-1)
  return last && !isShown(last) && last.text === noteElement(CONTINUE) ? view.slice(0, -1) : view
}
