// What a step must have had in view. The report's harm and the count of what was fetched back both go by this.

import type { Call } from "../../conversation/call.ts"
import { type Message, messageProse } from "../../conversation/message.ts"
import { isShown, type View } from "../../pipeline/view.ts"
import { memoize } from "../../text/memo.ts"

/** One or two names can be guessed or remembered from a summary. */
export const STARVED_AT_NAMES = 3
/** An edit is blind if more than this share of the lines that it quotes is out of view. */
export const TOLERATED_MISSING_SHARE = 1 / 5
/** Shorter lines, such as a lone brace, would be found anywhere. */
const DISTINCT_LINE_LENGTH = 20

const WORD = /[A-Za-z_][\w-]{4,80}/g
/** What nobody guesses: camelCase, snake_case, long-dashed-names and words with digits. */
const NAME = /[a-z][A-Z]|[A-Za-z\d]_[A-Za-z\d]|[a-z]-[a-z].*-|[A-Za-z]\d/

const namesIn = (texts: readonly string[]): string[] =>
  [...new Set(texts.flatMap((text) => text.match(WORD) ?? []))].filter((word) => NAME.test(word))

export const namesUsed = memoize((message: Message) =>
  namesIn([messageProse(message), ...message.calls.flatMap(({ strings }) => strings)]),
)

export const namesHeld = memoize(({ output, strings }: Call) => namesIn([output, ...strings]))

/** The existing lines that an edit must have seen. */
export const quotedLines = ({ action }: Call): string[] =>
  (action.kind === "change" ? action.changes : [])
    .flatMap((change) => (change.kind === "replace" ? change.before.split("\n") : []))
    .map((line) => line.trim())
    .filter((line) => line.length >= DISTINCT_LINE_LENGTH)

/** Whether the model can read this text anywhere in the view. What a step uses is mostly recent, so the end comes first. */
export function shows(view: View, text: string): boolean {
  const holds = (part: string): boolean => part.includes(text)
  const index = view.findLastIndex((item) => {
    if (!isShown(item)) return holds(item.text)
    if (item.texts.some(holds) || holds(item.message.reasoning) || holds(item.trailer)) return true
    return item.calls.some(
      ({ call, input, output = call.output, trailer }) =>
        holds(output) || holds(trailer) || (!input && call.strings.some(holds)),
    )
  })
  return index >= 0
}
