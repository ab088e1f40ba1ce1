import { noteElement } from "../conversation/markers.ts"
import type { Conversation } from "../conversation/message.ts"
import { activeBlocks, type Coverage } from "./sync.ts"
import { blocksIn, type Inserted, type Item, inserted, isShown, type View } from "./view.ts"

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
  const items = view.filter((item) => !isEmptyReply(item))
  const mended: Item[] = items[0] && isReply(items[0]) ? [note(items[0], "The conversation resumes here.")] : []
  let position = 0
  for (const [index, item] of items.entries()) {
    mended.push(item)
    if (!isShown(item) || !isReply(item) || item.calls.length) continue
    position = conversation.indexOf(item.message, position)
    const next = items[index + 1]
    // A native summary is followed by the tail that was kept, so no request ever ended on it.
    if (next && item.message.checkpoint) continue
    const answered = next && (!isShown(next) || (!isReply(next) && next.message === conversation[position + 1]))
    // Several providers refuse a request that ends on the model's own text, so a note follows it. Removing the note
    // later would break the cache, so it stays after every reply that no user message follows.
    if (!answered) mended.push(note(item, "Continue."))
  }
  return mended
}

const isReply = (item: Item): boolean => isShown(item) && item.message.role === "assistant"

const isEmptyReply = (item: Item): boolean =>
  isShown(item) && isReply(item) && !item.calls.length && !item.texts.some((text) => text.trim())

const note = ({ message }: Item, text: string): Inserted => inserted(noteElement(text), message)
