// What a search of a session looks through: each message's own text, each call with its result, and each summary.

import { AUTHORS, type Text } from "../conversation/authors.ts"
import { type Call, filesShown, instructionsIn, is, isCheck, isOurs, mayChangeFiles } from "../conversation/call.ts"
import { type Conversation, isPrompt, type Message, messageProse } from "../conversation/message.ts"
import { isHandoff, soleAuthor, userWords } from "../conversation/passages.ts"
import { blockRef } from "../conversation/refs.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import type { Rendering } from "../pipeline/render.ts"
import { existsIn, stillStands } from "../pipeline/sync.ts"
import { type CallView, isShown } from "../pipeline/view.ts"
import { linesOf } from "./originals.ts"
import type { Rankable } from "./ranking.ts"

export interface Document extends Text, Rankable {
  ref: string
  what: string
  time: number
  /** The first `length` characters are the text that a range of lines is taken from, and start at line `first`. */
  numbered?: { length: number; first: number }
  /** Of a summary, what the user wrote to correct it. */
  corrections?: readonly string[]
  /** Where the text is from. A summary has neither, nor has what is kept of another session. */
  message?: Message
  call?: Call
}

/** With a rendering, only what has left its view. Our own calls are left out, since they only repeat the rest. */
export function listDocuments(history: Conversation, ledger: Ledger, rendering?: Rendering): Document[] {
  const shown = new Map(rendering?.view.filter(isShown).map((item) => [item.message.key, item]))
  const messages = history.flatMap((message, position): Document[] => {
    const item = shown.get(message.key)
    const from = { time: message.time, message }
    const calls = message.calls.flatMap((call, index) =>
      isOurs(call) || isSentWhole(call, item?.calls[index])
        ? []
        : { ...from, ref: refFor(ledger, message, index), call, ...callText(call) },
    )
    if (item && item.shortened === undefined) return calls
    return [{ ...from, ref: refFor(ledger, message), ...ownText(message, history[position + 1]) }, ...calls]
  })
  const exists = existsIn(history)
  const summaries = [...ledger.decisions.blocks.values()]
    .filter(
      ({ id, origin }) =>
        origin !== "digest" && origin !== "extract" && rendering?.coverage.states.get(id) !== "active",
    )
    .filter((block) => stillStands(block, ledger, exists))
    .map(({ id, summary, notes, time = 0 }): Document => {
      return { ref: blockRef(id), what: "summary", author: "model", text: summary, corrections: notes, time }
    })
  return [...messages, ...summaries].filter(({ text, asking }) => asking || /\S/.test(text))
}

function isSentWhole(call: Call, sent: CallView | undefined): boolean {
  if (!sent || sent.input || sent.output !== undefined || call.hostOwned) return false
  // opencode 2 cuts the results in the tail that it keeps through a compaction.
  return sent.call.outputTokens === call.outputTokens
}

type Content = Omit<Document, "ref" | "time">

/** The prompt that the model met with a recall, and what it said as it made one, ask for something that is elsewhere. */
function ownText(message: Message, next?: Message): Content {
  // A handoff repeats older texts, so it too comes after them, and is never the newer word.
  if (isHandoff(message))
    return { what: "a handoff", author: "session", text: userWords({ message }), asking: messageProse(message) }
  const author = soleAuthor(message)
  const prose = messageProse(message)
  const text = [prose, message.typed, message.reasoning].filter(Boolean).join("\n")
  const isAsking = (isPrompt(message) ? next : message)?.calls.some((call) => is(call, "recall"))
  // A step's lines are those of its results, so its own text has none to ask for.
  const numbered = message.calls.length ? undefined : { length: prose.length, first: 1 }
  return { what: AUTHORS[author], author, numbered, ...(isAsking ? { text: "", asking: text } : { text }) }
}

function callText(call: Call): Content {
  const lines = linesOf(call)
  const isArgument = lines.text !== call.output && call.strings.includes(lines.text)
  const rest = isArgument ? `${call.title}\n${call.output}` : call.argumentsText
  const asking = onlyLooks(call) ? rest : undefined
  return {
    what: call.title,
    author: "tool",
    numbered: { length: lines.text.length, first: lines.first },
    text: [lines.text, instructionsIn(call), asking ? undefined : rest].filter((part) => part !== undefined).join("\n"),
    asking,
  }
}

/** As a grep does. Whatever it found is in its result, so its arguments add nothing. */
const onlyLooks = (call: Call): boolean =>
  is(call, "search") ||
  (is(call, "shell") && call.effect === "local" && !mayChangeFiles(call) && !isCheck(call) && !filesShown(call).length)
