import { describeCall, isOurs } from "../conversation/calls.ts"
import { type Conversation, messageProse } from "../conversation/message.ts"
import { blockRef } from "../conversation/refs.ts"
import { refFor } from "../ledger/ledger.ts"
import type { Rendering } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import { isShown } from "../pipeline/view.ts"
import { slice } from "../text/clip.ts"
import { argumentsText } from "./originals.ts"

interface Document {
  ref: string
  what: string
  text: string
}

export interface Hit {
  ref: string
  what: string
  excerpt: string
}

const CONTEXT = 200
const MOST_WORDS = 12
/** Counting stops here, so that a huge log cannot outrank everything or take long. */
const MOST_COUNTED = 5

/** Finds literal text in all that has left the view, best first. Where the phrase occurs nowhere, all its words do. */
export function search(query: string, history: Conversation, rendering: Rendering): Hit[] {
  const documents = outOfView(history, rendering).reverse()
  const phrase = query.toLowerCase()
  const words = [...new Set(phrase.split(/\s+/).filter(Boolean))].slice(0, MOST_WORDS)
  const ranked = documents.flatMap((document) => {
    const text = document.text.toLowerCase()
    const exact = occurrences(text, phrase)
    if (!exact && !words.every((word) => text.includes(word))) return []
    const at = exact ? text.indexOf(phrase) : text.indexOf(words.reduce((a, b) => (b.length > a.length ? b : a)))
    const sameCase = exact && document.text.includes(query) ? MOST_COUNTED : 0
    const excerpt = slice(document.text, at - CONTEXT, at + query.length + CONTEXT)
    return [{ score: exact + sameCase, ref: document.ref, what: document.what, excerpt }]
  })
  const exact = ranked.filter(({ score }) => score > 0)
  // The sort is stable, so among equals the newest comes first.
  return (exact.length ? exact : ranked).sort((a, b) => b.score - a.score)
}

function occurrences(text: string, phrase: string): number {
  let count = 0
  for (let at = text.indexOf(phrase); at >= 0 && count < MOST_COUNTED; at = text.indexOf(phrase, at + phrase.length))
    count++
  return count
}

function outOfView(history: Conversation, { view, ledger, coverage }: Rendering): Document[] {
  const shown = new Map(view.filter(isShown).map((item) => [item.message.key, item]))
  const messages = history.flatMap((message) => {
    const item = shown.get(message.key)
    const calls = message.calls.flatMap((call, index) => {
      const sent = item?.calls[index]
      const whole =
        sent &&
        !sent.input &&
        sent.output === undefined &&
        sent.call.outputTokens === call.outputTokens &&
        !call.hostOwned
      if (whole || isOurs(call)) return []
      return [
        {
          ref: refFor(ledger, message, index),
          what: describeCall(call),
          text: `${call.output}\n${argumentsText(call)}`,
        },
      ]
    })
    const own = {
      ref: refFor(ledger, message),
      what: message.role,
      text: `${messageProse(message)}\n${message.reasoning}`,
    }
    return item ? calls : [own, ...calls]
  })
  const exists = existsIn(history)
  const summaries = [...ledger.blocks.values()]
    .filter(({ id, origin, end }) => origin !== "digest" && coverage.states.get(id) !== "active" && end.some(exists))
    .map(({ id, summary }) => ({ ref: blockRef(id), what: "summary", text: summary }))
  return [...summaries, ...messages]
}
