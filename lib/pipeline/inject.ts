import { correctionElement, defuse, noteElement, refTag, summaryElement } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { blockRef, callRef, messageRef } from "../conversation/refs.ts"
import { type Block, type Ledger, refNumber } from "../ledger/ledger.ts"
import { copyItem, type Originals } from "./copies.ts"
import type { Coverage } from "./sync.ts"
import { type Inserted, type Item, inserted, type Shown } from "./view.ts"

/** Adds summaries, copies, refs and nudges to what `prune` left. */
export function inject(
  conversation: Conversation,
  shown: readonly Shown[],
  ledger: Ledger,
  coverage: Coverage,
  originals: Originals,
): Item[] {
  const items: Item[] = []
  let next = 0
  for (const message of conversation) {
    for (const block of coverage.anchors.get(message.key) ?? []) items.push(summaryItem(block, message))
    const item = shown[next]
    if (item?.message === message) {
      items.push(label(item, ledger))
      next++
    }
    const copies = ledger.decisions.copies.get(message.key) ?? []
    items.push(...copies.flatMap((copy) => copyItem(copy, message, ledger, originals)))
  }
  return items
}

/** We write digests and extracts as markup. Any other summary is a model's text. */
export const summaryMarkup = ({ origin, summary }: Pick<Block, "origin" | "summary">): string =>
  origin === "digest" || origin === "extract" ? summary : defuse(summary)

export function summaryText(block: Pick<Block, "id" | "origin" | "topic" | "span" | "summary" | "notes">): string {
  const about: Record<string, string> = block.origin === "digest" ? { kind: "digest" } : { topic: block.topic }

  const summary = summaryElement({ id: blockRef(block.id), ...about, covers: block.span }, summaryMarkup(block))
  if (!block.notes?.length) return summary
  return `${summary}\n${correctionElement("the record of this work", block.notes.join("\n\n"))}`
}

export const summaryItem = (block: Block, message: Message): Inserted => inserted(summaryText(block), message, block)

/** Refs go on what the user and the tools wrote, never on the model's own text, which it would imitate. */
function label(item: Shown, ledger: Ledger): Shown {
  const { message } = item
  const number = refNumber(ledger, message)
  if (number === undefined || message.checkpoint) return item
  const nudge = ledger.decisions.nudges.get(message.key)
  const note = nudge ? `\n${noteElement(nudge)}` : ""
  if (message.role === "user") return { ...item, trailer: `${item.trailer}${note}\n${refTag(messageRef(number))}` }

  const last = item.calls.findLastIndex(({ call }) => !call.hostOwned)
  const calls = item.calls.map((view, index) => {
    if (view.call.hostOwned) return view
    const tag = refTag(callRef(number, index, item.calls.length))
    return { ...view, trailer: `${index === last ? note : ""}\n${tag}` }
  })
  return { ...item, calls }
}
