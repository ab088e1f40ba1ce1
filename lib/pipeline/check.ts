import { noteElement } from "../conversation/markers.ts"
import type { Coverage } from "./sync.ts"
import { blocksIn, type Inserted, type Item, isShown, type View } from "./view.ts"

/** Throws if the view leaks or has a hole; mends what a provider would refuse. */
export function check(view: View, coverage: Coverage): View {
  const leak = view.find((item) => isShown(item) && coverage.hidden.has(item.message.key))
  if (leak) throw new Error(`covered message ${leak.message.id} is in the view`)

  const active = [...coverage.anchors.values()].flat()
  const shown = blocksIn(view)
  const distinct = new Set(shown)
  if (shown.length !== active.length || !active.every((block) => distinct.has(block))) {
    throw new Error(`${shown.length} summaries are in the view, for ${active.length} blocks`)
  }
  return mend(view)
}

function mend(view: View): View {
  const items = view.filter((item) => !isEmptyReply(item))
  const [first, last] = [items[0], items.at(-1)]
  if (first && isReply(first)) items.unshift(note(first, "The conversation resumes here."))
  // Providers take a closing assistant message for a prefill, and several refuse it.
  if (last && isShown(last) && isReply(last) && !last.calls.length) items.push(note(last, "Continue."))
  return items
}

const isReply = (item: Item): boolean => isShown(item) && item.message.role === "assistant"

const isEmptyReply = (item: Item): boolean =>
  isShown(item) && isReply(item) && !item.calls.length && !item.texts.some((text) => text.trim())

const note = ({ message }: Item, text: string): Inserted => ({ kind: "inserted", text: noteElement(text), message })
