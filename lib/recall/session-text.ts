// Another session's text, kept in memory in a form that is small and quick to search.
//
// A project can have 100 MB of it, too much to index in the time that a search may take. Scanning bytes is quick enough,
// so it is kept in lower case as one buffer. The text as it was written is needed only for excerpts, and is compressed.

import { constants, deflateRawSync, inflateRawSync } from "node:zlib"
import type { Author } from "../conversation/authors.ts"
import type { Conversation } from "../conversation/message.ts"
import { messageProse } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { linesOf } from "./originals.ts"
import { type Document, listDocuments } from "./search.ts"

/** A message's own text, a call with its result, or a summary. */
export interface Packed {
  ref: string
  author: Author
  what: string
  /** Of its message. A summary has none. */
  time?: number
  /** Where it lies in the buffer. */
  start: number
  end: number
  /** The first `length` characters are the text that a range of lines is taken from, and start at line `first`. */
  numbered: { length: number; first: number }
}

export interface SessionText {
  passages: Packed[]
  lowerCase: Buffer
  compressed: Buffer
}

/** No query holds this, so no hit runs from one passage into the next. */
const SEPARATOR = "\0"

/** `toLowerCase` alone gives a sigma two forms, by its place in the word. */
export const toSearchBytes = (text: string): Buffer => Buffer.from(text.toLowerCase().replaceAll("ς", "σ"))

export function packSession(history: Conversation, ledger: Ledger): SessionText {
  const documents = listDocuments(history, ledger)
    .map((document) => ({ ...document, ...withNumberedTextFirst(document) }))
    .filter(({ text }) => /\S/.test(text))
  const whole = documents.map(({ text }) => text.replaceAll(SEPARATOR, " ") + SEPARATOR).join("")
  const lowerCase = toSearchBytes(whole)
  let end = 0
  const passages = documents.map(({ ref, what, author, message, numbered }): Packed => {
    const start = end
    end = lowerCase.indexOf(0, start) + 1
    // A title is cut from a longer string, which it would otherwise keep in memory.
    return { ref, author, what: Buffer.from(what).toString(), time: message?.time, start, end, numbered }
  })
  return { passages, lowerCase, compressed: Buffer.from(deflateRawSync(whole, { level: constants.Z_BEST_SPEED })) }
}

function withNumberedTextFirst({ text, message, call }: Document): Pick<Packed, "numbered"> & { text: string } {
  if (!call) {
    // A step's lines are those of its results, so its own text has none to ask for.
    const length = message && !message.calls.length ? messageProse(message).length : 0
    return { text, numbered: { length, first: 1 } }
  }
  const lines = linesOf(call)
  const isArgument = call.strings.includes(lines.text)
  return {
    text: `${lines.text}\n${isArgument ? `${call.title}\n${call.output}` : call.argumentsText}`,
    numbered: { length: lines.text.length, first: lines.first },
  }
}

/** The text of each passage, as it was written. */
export const unpack = ({ compressed }: SessionText): string[] => inflateRawSync(compressed).toString().split(SEPARATOR)

/** About what a passage's record takes, beside its text. */
const PASSAGE_BYTES = 250

export const bytesOf = ({ passages, lowerCase, compressed }: SessionText): number =>
  lowerCase.length + compressed.length + passages.length * PASSAGE_BYTES
