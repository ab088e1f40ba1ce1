import { AUTHORS, type Author, type Text, writtenBy } from "../conversation/authors.ts"
import { type Call, excerptOf } from "../conversation/call.ts"
import { type LineRange, numberLines } from "../conversation/lines.ts"
import { defuse, quote } from "../conversation/markers.ts"
import type { Media } from "../conversation/media.ts"
import { type Conversation, type Message, messageProse } from "../conversation/message.ts"
import { type Place, passagesOf, soleAuthor } from "../conversation/passages.ts"
import { blockRef, messageRef, parseRef, splitRefs } from "../conversation/refs.ts"
import { coveredBy, type Ledger, refFor, refNumber } from "../ledger/ledger.ts"
import { placeRef } from "../ledger/places.ts"
import { oneLine } from "../text/clip.ts"

/** A line that says what follows, and the text. */
export interface Section extends Text {
  heading: string
}

export interface Original {
  sections: Section[]
  media: Media[]
  /** Of its first message. */
  time?: number
}

export interface Wanted {
  /** Only these lines of its results. */
  lines?: LineRange
  /** Goes before each ref, where they are another session's. */
  prefix?: string
}

/** What `name` stood for, word for word. Throws if the session has no such thing. */
export function findOriginal(name: string, history: Conversation, ledger: Ledger, wanted: Wanted = {}): Original {
  const { lines, prefix = "" } = wanted
  const ref = parseRef(name)
  if (ref?.kind === "block") {
    const block = ledger.decisions.blocks.get(ref.block)
    const members = coveredBy(ledger, ref.block, history)
    if (!block || !members.length) throw unknown(name, ledger)
    const sections = members.flatMap((message) => messageSections(message, ledger, wanted))
    // A digest or an extract only repeats them.
    if (block.origin !== "digest" && block.origin !== "extract")
      sections.push({ heading: `the summary of ${prefix}${blockRef(block.id)}`, ...writtenBy("model", block.summary) })
    for (const note of block.notes ?? [])
      sections.push({ heading: `the user's correction of ${prefix}${blockRef(block.id)}`, ...writtenBy("user", note) })
    return { sections, media: [], time: members[0]?.time }
  }
  const { message, call } = placeNamed(name, history, ledger)
  if (!call) {
    return {
      sections: messageSections(message, ledger, wanted),
      time: message.time,
      media: [message, ...message.calls].flatMap(({ media }) => media),
    }
  }
  const sections = callSections(call, prefix + placeRef(ledger, { message, call }), lines)
  return { sections, media: call.media, time: message.time }
}

/** Several refs, such as "m0003, m0007.2 b4" or "m0003-m0009", one after the other. */
export function findOriginals(list: string, history: Conversation, ledger: Ledger, wanted?: Wanted): Original[] {
  return splitRefs(list).flatMap(([first, last]) => {
    if (last === undefined) return findOriginal(first, history, ledger, wanted)
    const [from, to] = [first, last]
      .map((name) => history.indexOf(messageNamed(name, history, ledger)))
      .sort((a, b) => a - b)
    return history
      .slice(from, (to ?? 0) + 1)
      .map((message) => findOriginal(refFor(ledger, message), [message], ledger, wanted))
  })
}

/** "m0042" is a whole message, and "m0042.2" one of its calls. */
export function placeNamed(name: string, history: Conversation, ledger: Ledger): Place {
  const message = messageNamed(name, history, ledger)
  const ref = parseRef(name)
  if (ref?.kind !== "message" || ref.call === undefined) return { message }
  const call = message.calls[ref.call - 1]
  if (!call)
    throw new Error(
      `${refFor(ledger, message)} has ${message.calls.length} tool calls, so there is no call ${ref.call}.`,
    )
  return { message, call }
}

export function messageNamed(name: string, history: Conversation, ledger: Ledger): Message {
  const ref = parseRef(name)
  const message = history.find((one) => ref?.kind === "message" && refNumber(ledger, one) === ref.message)
  if (!message) throw unknown(name, ledger)
  return message
}

function unknown(name: string, { nextRef, nextBlock }: Ledger): Error {
  const messages =
    nextRef > 1 ? `Messages run from ${messageRef(1)} to ${messageRef(nextRef - 1)}` : "It has no refs yet"
  const blocks = nextBlock > 1 ? `, blocks up to ${blockRef(nextBlock - 1)}` : ""
  return new Error(`This session has no "${oneLine(name, 40)}". ${messages}${blocks}; undone ones are gone.`)
}

/** For the user to read. */
export const plainText = (originals: readonly Original[]): string =>
  originals.flatMap(({ sections }) => sections.map(({ heading, text }) => `--- ${heading}\n${text}`)).join("\n")

/** For the model, each text in an element that says whose it is. */
export const quotedText = (originals: readonly Original[]): string =>
  originals
    .flatMap(({ sections }) => sections.map((section) => `--- ${defuse(section.heading)}\n${quote(section)}`))
    .join("\n")

function messageSections(message: Message, ledger: Ledger, { lines, prefix = "" }: Wanted): Section[] {
  const ref = prefix + refFor(ledger, message)
  const calls = message.calls.flatMap((call, index) =>
    callSections(call, prefix + refFor(ledger, message, index), lines),
  )
  const heading = `${ref} ${message.role}`
  if (lines)
    return calls.length
      ? calls
      : [someLines(heading, soleAuthor(message), { text: messageProse(message), first: 1 }, lines)]
  const own = message.role === "user" ? passagesOf({ message }) : [writtenBy("model", messageProse(message))]
  return [
    { heading: `${ref} reasoning`, ...writtenBy("model", message.reasoning) },
    ...own.map(({ text, author }) => ({
      heading: author === "user" || author === "model" ? heading : `${ref} from ${AUTHORS[author]}`,
      text,
      author,
    })),
  ]
    .filter(({ text }) => text)
    .concat(calls)
}

function callSections(call: Call, ref: string, lines?: LineRange): Section[] {
  if (lines) return [someLines(`${ref} ${call.title}`, "tool", linesOf(call), lines)]
  return [
    { heading: `${ref} ${call.label} call`, ...writtenBy("model", call.argumentsText) },
    { heading: `${ref} ${call.failed ? "error" : "result"}`, ...writtenBy("tool", call.output) },
  ]
}

/** What a range of lines is taken from. */
export interface NumberedText {
  text: string
  /** The number of its first line. */
  first: number
}

export function linesOf(call: Call): NumberedText {
  // A read goes by its file's line numbers, which are those that its digest gives.
  const excerpt = excerptOf(call)
  if (excerpt) return { text: numberLines(excerpt).join("\n"), first: excerpt.from }
  const [change, other] = call.action.kind === "change" ? call.action.changes : []
  return { text: change?.kind === "write" && !other ? change.content : call.output, first: 1 }
}

function someLines(title: string, author: Author, { text, first }: NumberedText, wanted: LineRange): Section {
  const rows = text.split("\n")
  const last = first + rows.length - 1
  const [from, to] = [Math.max(wanted.from, first), Math.min(wanted.to, last)]
  const heading =
    from > to ? `${title} has only lines ${first}-${last}` : `${title}, lines ${from}-${to} of ${first}-${last}`
  return { heading, author, text: from > to ? "" : rows.slice(from - first, to - first + 1).join("\n") }
}
