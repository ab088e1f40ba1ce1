import type { Text } from "../conversation/authors.ts"
import { AUTHORS, writtenBy } from "../conversation/authors.ts"
import { type Call, isOurs } from "../conversation/call.ts"
import { type Conversation, type Message, messageProse } from "../conversation/message.ts"
import { soleAuthor } from "../conversation/passages.ts"
import { blockRef } from "../conversation/refs.ts"
import { sum } from "../conversation/tokens.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import type { Rendering } from "../pipeline/render.ts"
import { existsIn, stillStands } from "../pipeline/sync.ts"
import { type CallView, isShown } from "../pipeline/view.ts"
import { slice } from "../text/clip.ts"

export interface Document extends Text {
  ref: string
  what: string
  /** Where the text is from. A summary has neither. */
  message?: Message
  call?: Call
}

export interface Hit extends Document {
  /** The index of the hit in `text`. */
  at: number
  /** The text that was found there. */
  found: string
  excerpt: string
}

interface Match {
  document: Document
  score: number
  /** Where in the text the excerpt is taken. */
  at: number
  length: number
}

export const CONTEXT = 200
export const MOST_WORDS = 12
/** Counting stops here, so that a huge log cannot outrank everything or take long. */
const MOST_COUNTED = 5

/**
 * Finds literal text, best first. Where the phrase occurs nowhere, its words are ranked. With a rendering, only what
 * has left its view is searched.
 */
export function search(query: string, history: Conversation, ledger: Ledger, rendering?: Rendering): Hit[] {
  const documents = listDocuments(history, ledger, rendering).reverse()
  const exact = matchPhrase(query, documents)
  // The sort is stable, so among equals the newest comes first.
  return (exact.length ? exact : matchWords(query, documents))
    .sort((a, b) => b.score - a.score)
    .map(({ document, at, length }) => ({
      ...document,
      at,
      found: document.text.slice(at, at + length),
      excerpt: slice(document.text, at - CONTEXT, at + query.length + CONTEXT),
    }))
}

/** Not `toLowerCase`, which changes the length of "İ" and so the place of every hit after it. */
export const anyCase = (text: string): RegExp => new RegExp(text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu")

function matchPhrase(query: string, documents: readonly Document[]): Match[] {
  const phrase = anyCase(query)
  return documents.flatMap((document) => {
    const places: number[] = []
    for (const { index } of document.text.matchAll(phrase)) if (places.push(index) === MOST_COUNTED) break
    const [at] = places
    const sameCase = at !== undefined && document.text.includes(query) ? MOST_COUNTED : 0
    return at === undefined ? [] : { document, score: places.length + sameCase, at, length: query.length }
  })
}

/** Those with every word, if any has them all. A word counts for more the fewer documents have it. */
function matchWords(query: string, documents: readonly Document[]): Match[] {
  const words = [...new Set(query.split(/\s+/).filter(Boolean))].slice(0, MOST_WORDS).map((word) => {
    const pattern = anyCase(word)
    const places = documents.map(({ text }) => text.search(pattern))
    return { word, places, weight: Math.log(1 + documents.length / (places.filter((at) => at >= 0).length || 1)) }
  })
  words.sort((a, b) => b.weight - a.weight)
  const matches = documents.flatMap((document, index) => {
    const found = words.filter(({ places }) => (places[index] ?? -1) >= 0)
    const at = found[0]?.places[index]
    const hasAll = found.length === words.length
    const length = found[0]?.word.length ?? 0
    return at === undefined ? [] : { document, score: sum(found, ({ weight }) => weight), at, length, hasAll }
  })
  return matches.some(({ hasAll }) => hasAll) ? matches.filter(({ hasAll }) => hasAll) : matches
}

function isSentWhole(call: Call, sent: CallView | undefined): boolean {
  if (!sent || sent.input || sent.output !== undefined || call.hostOwned) return false
  // opencode 2 cuts the results in the tail that it keeps through a compaction.
  return sent.call.outputTokens === call.outputTokens
}

export function listDocuments(history: Conversation, ledger: Ledger, rendering?: Rendering): Document[] {
  const shown = new Map(rendering?.view.filter(isShown).map((item) => [item.message.key, item]))
  const messages = history.flatMap((message) => {
    const item = shown.get(message.key)
    const calls = message.calls.flatMap((call, index) =>
      isOurs(call) || isSentWhole(call, item?.calls[index])
        ? []
        : {
            ref: refFor(ledger, message, index),
            what: call.title,
            author: "tool" as const,
            text: `${call.output}\n${call.argumentsText}`,
            message,
            call,
          },
    )
    const own = {
      ref: refFor(ledger, message),
      what: AUTHORS[soleAuthor(message)],
      author: soleAuthor(message),
      text: [messageProse(message), message.typed, message.reasoning].join("\n"),
      message,
    }
    return item && item.shortened === undefined ? calls : [own, ...calls]
  })
  const exists = existsIn(history)
  const summaries = [...ledger.decisions.blocks.values()]
    .filter(
      ({ id, origin }) =>
        origin !== "digest" && origin !== "extract" && rendering?.coverage.states.get(id) !== "active",
    )
    .filter((block) => stillStands(block, ledger, exists))
    .map(({ id, summary }) => ({ ref: blockRef(id), what: "summary", ...writtenBy("model", summary) }))
  return [...summaries, ...messages]
}
