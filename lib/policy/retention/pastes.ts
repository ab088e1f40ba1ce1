// A prompt with a log or a file pasted into it. Its instruction stays, and its bulk can go.

import { stubLine } from "../../conversation/markers.ts"
import { messageProse, textTokens } from "../../conversation/message.ts"
import { estimateTokens } from "../../conversation/tokens.ts"
import { refFor, TEXT_SLOT } from "../../ledger/ledger.ts"
import type { Shown } from "../../pipeline/view.ts"
import { clipMiddle, slice } from "../../text/clip.ts"
import { formatTokens } from "../../text/format.ts"
import { verbatimSpans } from "../blocks.ts"
import { emptyPlan, type Plan } from "../plan.ts"
import type { Snapshot } from "../snapshot.ts"
import { takesStubs } from "../stubs.ts"
import { PASTE } from "../tuning.ts"

/** A short paragraph that starts and ends as a sentence does, unlike a stretch of a log or of code. */
const SENTENCES = /^\p{L}[^\n]{10,400}(\n\p{L}[^\n]{0,400}){0,2}[.?!:。？]$/u

const hasPaste = ({ message, shortened }: Shown): boolean =>
  message.role === "user" && !message.checkpoint && shortened === undefined && textTokens(message) > PASTE.tokens

export function planPasteStub(snapshot: Snapshot, item: Shown): Plan {
  if (!hasPaste(item) || !takesStubs(snapshot, item)) return emptyPlan()
  const { message } = item
  const text = messageProse(message)
  const middle = slice(text, PASTE.keptAtEachEnd, text.length - PASTE.keptAtEachEnd)
  const sentences = middle
    .split(/\n\s*\n/)
    .slice(1, -1)
    .filter((paragraph) => SENTENCES.test(paragraph))
  const output = [
    slice(text, 0, PASTE.keptAtEachEnd),
    stubLine(
      refFor(snapshot.ledger, message),
      `the middle of this message, ${formatTokens(estimateTokens(middle))} tokens`,
    ),
    clipMiddle(sentences.join("\n[…]\n"), PASTE.keptBetween),
    ...verbatimSpans(snapshot, [item]),
    slice(text, text.length - PASTE.keptAtEachEnd),
  ]
    .filter(Boolean)
    .join("\n")
  const freed = textTokens(message) - estimateTokens(output)
  const stub = { message: message.key, call: TEXT_SLOT, reason: "pasted", output }
  return freed > 0 ? { blocks: [], stubs: [stub], freed } : emptyPlan()
}
