import {
  copyElement,
  correctionElement,
  defuse,
  noteElement,
  refTag,
  stubLine,
  summaryElement,
} from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { blockRef, callRef, messageRef } from "../conversation/refs.ts"
import type { Copy } from "../ledger/entries.ts"
import { ATTACHMENTS_SLOT, type Block, COPIED, type Ledger, refNumber, stubAt } from "../ledger/ledger.ts"
import { distinct } from "../text/values.ts"
import type { Coverage } from "./sync.ts"
import { type Inserted, type Item, inserted, type Shown } from "./view.ts"

/** Adds summaries, copies, the user's notes, refs and nudges to what `prune` left. */
export function inject(
  conversation: Conversation,
  shown: readonly Shown[],
  ledger: Ledger,
  coverage: Coverage,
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
    for (const copy of ledger.decisions.copies.get(message.key) ?? []) {
      if (!isOriginalShown(copy, ledger, coverage)) items.push({ ...inserted(copyText(copy, ledger), message), copy })
    }
    const notes = message.key === ledger.decisions.notesAfter ? compactedNotes(ledger, coverage) : []
    if (notes.length) items.push(inserted(correctionElement("a summary of earlier work", notes.join("\n\n")), message))
  }
  return items
}

/** The user's notes on blocks that a native compaction took, unless a block that is left holds them too. */
function compactedNotes({ decisions }: Ledger, { states }: Coverage): string[] {
  const blocks = [...decisions.blocks.values()].filter(({ notes, undone }) => notes?.length && !undone)
  const notesOf = (some: Block[]): string[] => some.flatMap(({ notes = [] }) => notes)
  const shown = notesOf(blocks.filter(({ id }) => states.get(id) === "active"))
  return distinct(notesOf(blocks.filter(({ id }) => !states.has(id)))).filter((note) => !shown.includes(note))
}

/** As after the user has restored its block. */
function isOriginalShown({ message, call }: Copy, ledger: Ledger, { exists, hidden, held }: Coverage): boolean {
  if (call === ATTACHMENTS_SLOT || !exists(message) || hidden.has(message)) return false
  const stub = stubAt(ledger, message, call)
  return !stub || (held.has(message) && stub.reason !== COPIED)
}

export const copyRef = ({ message, call }: Copy, ledger: Ledger): string =>
  messageRef(ledger.messages.get(message)?.ref ?? 0) + (call > 1 ? `.${call}` : "")

export const copyText = (copy: Copy, ledger: Ledger): string =>
  copy.text === undefined
    ? stubLine(copyRef(copy, ledger), defuse(copy.title))
    : copyElement(copy.call === ATTACHMENTS_SLOT ? undefined : copyRef(copy, ledger), copy.text)

/** We write digests and extracts as markup. Any other summary is a model's text. */
export const summaryMarkup = ({ origin, summary }: Pick<Block, "origin" | "summary">): string =>
  origin === "digest" || origin === "extract" ? summary : defuse(summary)

export function summaryText(
  block: Pick<Block, "id" | "origin" | "topic" | "span" | "summary" | "verbatim" | "lasting" | "notes">,
): string {
  const about: Record<string, string> = block.origin === "digest" ? { kind: "digest" } : { topic: block.topic }
  const lasting = block.lasting?.length ? [`On record:\n${block.lasting.join("\n")}`] : []
  const kept = [...lasting, ...block.verbatim.map((span) => `Kept verbatim:\n${span}`)].map(defuse)
  const body = [summaryMarkup(block), ...kept].join("\n\n")
  const summary = summaryElement({ id: blockRef(block.id), ...about, covers: block.span }, body)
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
