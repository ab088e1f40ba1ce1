// Which results the summariser gets to read in full.

import { type Text, writtenBy } from "../conversation/authors.ts"
import { filesShown, is, isOurs } from "../conversation/call.ts"
import { quote } from "../conversation/markers.ts"
import { type Message, messageProse } from "../conversation/message.ts"
import { soleAuthor } from "../conversation/passages.ts"
import { isDocument } from "../conversation/paths.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import { clipMiddle } from "../text/clip.ts"
import { isOwnFinding } from "./findings.ts"

/** Of a longer result it gets both ends. */
const LONGEST = 16_000
/** Code can be read again from its file, and an edit is in its digest. A page, a report or a failure cannot. */
const WEIGHT = { code: 1, other: 4 }

/**
 * The latest result of each call, and the answers that are `inShrunken`. Those come first that say most for their size.
 */
export function rankOriginals(
  messages: readonly Message[],
  ledger: Ledger,
  inShrunken: ReadonlySet<Message>,
): string[] {
  const latest = new Map<string, { text: string; score: number }>()
  for (const [position, message] of messages.entries()) {
    const add = (name: string, title: string, whole: Text, weight: number): void => {
      const text = quote({ ...whole, text: clipMiddle(whole.text, LONGEST) }, { of: title })
      latest.set(name, { text, score: (weight * (1 + position / messages.length)) / Math.sqrt(text.length) })
    }
    if (inShrunken.has(message) && !message.calls.length) {
      add(message.key, refFor(ledger, message), writtenBy(soleAuthor(message), messageProse(message)), WEIGHT.other)
    }
    for (const [index, call] of message.calls.entries()) {
      if (isOurs(call) || is(call, "change") || (isOwnFinding(call) && !inShrunken.has(message))) continue
      const files = filesShown(call)
      const isCode = is(call, "search") || (files.length > 0 && !files.some(isDocument))
      add(
        call.signature,
        `${refFor(ledger, message, index)} ${call.title}`,
        writtenBy("tool", call.output),
        isCode ? WEIGHT.code : WEIGHT.other,
      )
    }
  }
  return [...latest.values()].sort((a, b) => b.score - a.score).map(({ text }) => text)
}
