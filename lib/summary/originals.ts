// Which results the summariser gets to read in full.

import { callSignature, changesFiles, describeCall, isOurs, isSearch } from "../conversation/calls.ts"
import { filesShown } from "../conversation/files.ts"
import type { Message } from "../conversation/message.ts"
import { messageProse } from "../conversation/message.ts"
import { isDocument } from "../conversation/paths.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { refFor } from "../ledger/ledger.ts"
import { clipMiddle } from "../text/clip.ts"
import { isOwnFinding } from "./findings.ts"

/** Of a longer result it gets both ends. */
const LONGEST = 16_000
/** Code can be read again from its file, and an edit is in its digest. A page, a report or a failure cannot. */
const WEIGHT = { code: 1, other: 4 }

/**
 * The latest result of each call, and the answers that are `inBriefs`. Those come first that say most for their size.
 */
export function rankOriginals(messages: readonly Message[], ledger: Ledger, inBriefs: ReadonlySet<Message>): string[] {
  const latest = new Map<string, { text: string; score: number }>()
  for (const [position, message] of messages.entries()) {
    const add = (name: string, title: string, whole: string, weight: number): void => {
      const text = `--- ${title}\n${clipMiddle(whole, LONGEST)}`
      latest.set(name, { text, score: (weight * (1 + position / messages.length)) / Math.sqrt(text.length) })
    }
    if (inBriefs.has(message) && !message.calls.length) {
      add(message.key, `${refFor(ledger, message)} ${message.role}`, messageProse(message), WEIGHT.other)
    }
    for (const [index, call] of message.calls.entries()) {
      if (isOurs(call) || changesFiles(call.tool) || (isOwnFinding(call) && !inBriefs.has(message))) continue
      const files = filesShown(call)
      const isCode = isSearch(call.tool) || (files.length > 0 && !files.some(isDocument))
      add(
        callSignature(call),
        `${refFor(ledger, message, index)} ${describeCall(call)}`,
        call.output,
        isCode ? WEIGHT.code : WEIGHT.other,
      )
    }
  }
  return [...latest.values()].sort((a, b) => b.score - a.score).map(({ text }) => text)
}
