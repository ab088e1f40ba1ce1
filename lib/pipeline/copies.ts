// How a copy is shown. Its text comes from the history each time.

import { writtenBy } from "../conversation/authors.ts"
import { type Attributes, correctionElement, noteElement, quote } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { type Source, sourcesAt } from "../conversation/passages.ts"
import type { Copy } from "../ledger/entries.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { placeRef, placesIn, slotOf } from "../ledger/places.ts"
import { memoize } from "../text/memo.ts"
import { partsOf } from "../text/ranges.ts"
import { type Inserted, inserted, type Piece } from "./view.ts"

/** The messages before the latest native compaction, as they were stored, and that compaction's key. */
export interface Earlier {
  checkpoint: string
  messages: Conversation
}

/** Finds a message as it was stored, also one that a native compaction took or cut. */
export type Originals = (key: string) => Message | undefined

const byKey = memoize((messages: Conversation) => new Map(messages.map((message) => [message.key, message])))

export const originalsOf =
  (conversation: Conversation, earlier?: Earlier): Originals =>
  (key) =>
    (earlier && byKey(earlier.messages).get(key)) ?? byKey(conversation).get(key)

/** Undefined once the user has deleted or undone it. */
export function sourceOf({ message: key, call: slot, passage, line }: Copy, originals: Originals): Source | undefined {
  const message = originals(key)
  if (message && (line?.kind === "note" || line?.kind === "correction"))
    return { message, index: 0, passage: writtenBy("user", line.text) }
  const place = message && placesIn(message).find((one) => slotOf(one) === slot)
  return place && sourcesAt(place)[passage]
}

/** What a handoff brought goes by the ref that it had in its own session. */
export const sourceRef = (ledger: Ledger, source: Source): string =>
  source.passage.handedOn?.ref ?? placeRef(ledger, source)

/** A copy has only the text of its message. */
const attachedTo = ({ message, call, index, passage }: Source): string | undefined =>
  !call && !index && message.media.length
    ? "an image or a document, which dcp_recall returns"
    : passage.handedOn?.attached

export function pieceMarkup(piece: Piece, ref: string, more: Attributes = {}): string {
  const { passage, ranges, line, answered = passage.handedOn?.answered } = piece
  switch (line?.kind) {
    case "remark":
      return noteElement(line.text)
    case "correction":
      return correctionElement("a summary of earlier work", line.text)
    case "note":
      return quote(writtenBy("user", line.text), { kind: "note" })
    case "deed":
      return quote(writtenBy("tool", line.text), { of: ref, ...more })
    default:
      return quote(
        { ...passage, text: partsOf(passage.text, ranges) },
        { of: ref, from: passage.title, answered, attached: attachedTo(piece), ...more },
      )
  }
}

export function copyItem(copy: Copy, follows: Message, ledger: Ledger, originals: Originals): Inserted | [] {
  const source = sourceOf(copy, originals)
  if (!source) return []
  const piece = { ...source, ranges: copy.ranges, line: copy.line, answered: copy.answered }
  return { ...inserted(pieceMarkup(piece, sourceRef(ledger, source)), follows), copy, piece }
}
