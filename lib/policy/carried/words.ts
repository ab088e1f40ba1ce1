// What the user said, less pastes and bare go-aheads, with the questions that their short answers pick from.

import type { Text } from "../../conversation/authors.ts"
import { isUsersReply } from "../../conversation/call.ts"
import { type Conversation, isPrompt, isStep, type Message } from "../../conversation/message.ts"
import { type Place, requestIn, sourcesAt, userWords } from "../../conversation/passages.ts"
import { sum } from "../../conversation/tokens.ts"
import { refFor } from "../../ledger/ledger.ts"
import { placesIn } from "../../ledger/places.ts"
import type { Piece } from "../../pipeline/view.ts"
import { thoseThatFit } from "../../text/fit.ts"
import { memoize } from "../../text/memo.ts"
import { joinRanges, type Range } from "../../text/ranges.ts"
import { isShort } from "../retention/timeline.ts"
import type { Snapshot } from "../snapshot.ts"
import { FOLLOW_UP_LENGTH, OPTION_LENGTH, PASTE_KEEPS } from "../tuning.ts"
import type { CarriedItem } from "./item.ts"

const WHY = "it holds your words"

const GO_AHEAD = /\b(?:ok|okay|yes|sure|go|on|ahead|continue|proceed|next|please|thanks|thank you)\b/gi

/** Any other short prompt stays, since "never push" is as short as these. */
const isBare = (text: string): boolean => !/[^\s\p{P}]/u.test(text.replace(GO_AHEAD, ""))

/** The words in these messages, the oldest first. Of a text that was said again, only the last counts. */
export function wordsIn({ ledger }: Snapshot, history: Conversation, among: ReadonlySet<Message>): CarriedItem[] {
  const items = new Map<unknown, CarriedItem>()
  let lastAnswer: Message | undefined
  let unanswered: Piece[] = []
  for (const message of history) {
    if (message.calls.length && !saidIn(message).length) continue
    const picked = isPrompt(message) && lastAnswer ? pickedBy(message, lastAnswer) : []
    // Each piece is marked with its answer below, so it is a copy.
    const own = among.has(message) ? saidIn(message).map((piece) => ({ ...piece })) : []
    const pieces = own.filter(({ passage }) => picked.length || message.calls.length || !isBare(passage.text))
    if (pieces.length + picked.length) {
      const id = picked.length || message.calls.length ? message : requestIn(message)
      items.delete(id)
      items.set(id, { kind: "words", pieces: [...picked, ...pieces], why: WHY })
    }
    const isAnswer = isStep(message) && !message.calls.length
    if (isAnswer) for (const piece of unanswered) piece.answered = refFor(ledger, message)
    if (isAnswer || isPrompt(message)) [lastAnswer, unanswered] = isAnswer ? [message, []] : [undefined, pieces]
  }
  return [...items.values()]
}

const saidIn = memoize((message: Message): Piece[] => placesIn(message).flatMap(saidAt))

function saidAt(place: Place): Piece[] {
  const { message, call } = place
  const sources = sourcesAt(place).filter(({ passage }) => !passage.handedOn)
  if (!call) {
    const request = isPrompt(message) ? sources.find(({ passage }) => passage.text === requestIn(message)) : undefined
    return request ? [{ ...request, ranges: withoutPaste(request.passage) }] : []
  }
  if (!isUsersReply(call)) return []
  // The result has the question, or the call that was refused. Whose words it holds the host does not always say.
  return sources
    .filter(({ passage }) => passage.author !== "model")
    .map((source) => ({ ...source, ranges: withoutPaste(source.passage) }))
}

/** A line, or a sentence of a long one. */
const UNIT = /[^\n]+?(?:[.!?。](?=\s)|$)/gm
const ENDS_AS_SENTENCE = /[.!?:。？]$/

const readsAsWords = (unit: string): boolean =>
  !/^\s{4}/.test(unit) &&
  /\p{L}\S* \S*\p{L}|\P{ASCII}{4}/u.test(unit.slice(0, 200)) &&
  unit.replace(/[^\p{L}\p{M} ]/gu, "").length >= unit.length * 0.7

/** Both ends of a long text, and between them what reads as words and not as code or a log. Undefined for all of it. */
export const withoutPaste = memoize(({ text }: Text): Range[] | undefined => {
  const { atEachEnd, between } = PASTE_KEEPS
  if (text.length <= 3 * atEachEnd) return undefined
  const shapes = new Set<string>()
  let isFenced = false
  const units = [...text.matchAll(UNIT)].filter(([unit]) => {
    if (unit.trimStart().startsWith("```")) isFenced = !isFenced
    if (isFenced || unit.length > between || !readsAsWords(unit)) return false
    // The lines of a log differ only in their numbers.
    const shape = unit.replace(/\d+/g, "").trim()
    return !shapes.has(shape) && shapes.add(shape)
  })
  const sentencesFirst = units.toSorted(
    ([a], [b]) => Number(ENDS_AS_SENTENCE.test(b)) - Number(ENDS_AS_SENTENCE.test(a)),
  )
  const kept = thoseThatFit(sentencesFirst, between, ([unit]) => unit.length)
  const ends: Range[] = [
    [0, atEachEnd],
    [text.length - atEachEnd, text.length],
  ]
  const ranges = joinRanges([...ends, ...kept.map(({ 0: unit, index }): Range => [index, index + unit.length])])
  // So little is no paste, but the numbers of a list or the format that a sentence asks for.
  return text.length - sum(ranges, ([from, to]) => to - from) <= atEachEnd ? undefined : ranges
})

/** "2.", "**B)**", "### Option 3:" or "| 4 |". */
const OPTION = /^[ \t#*>|-]{0,8}(?:\p{L}{2,12} )?(\d{1,2}|[A-Za-z])\*{0,2}(?:[.):]|\s?[|—–])/gmu
const SENTENCE_START = /(?<=\n|[.!?] |[。！？])\S/

const pickedFrom = memoize((_: Message) => new WeakMap<Message, Piece[]>())

function pickedBy(prompt: Message, answer: Message): Piece[] {
  const pieces = pickedFrom(prompt).get(answer) ?? pickedIn(answer, userWords({ message: prompt }))
  pickedFrom(prompt).set(answer, pieces)
  return pieces
}

/** The options that a short reply names. For one such as "yes" or "the second", what was asked and all its options. */
export function pickedIn(answer: Message, reply: string): Piece[] {
  const source = sourcesAt({ message: answer }).at(-1)
  const ranges = source && reply && reply.length <= FOLLOW_UP_LENGTH ? pickedRanges(reply, source.passage.text) : []
  return source && ranges.length ? [{ ...source, ranges: joinRanges(ranges) }] : []
}

function pickedRanges(reply: string, answer: string): Range[] {
  const options = [...answer.matchAll(OPTION)].map(({ 1: label = "", index }, order, all) => {
    const range: Range = [index, Math.min(index + OPTION_LENGTH, all[order + 1]?.index ?? answer.length)]
    return { label: label.toLowerCase(), range }
  })
  const labels = new Set(reply.toLowerCase().match(/(?<![\w.'’])(?:\d{1,2}|[a-z])(?![\w'’]|\.\w)/g))
  for (const [, from, to] of reply.matchAll(/\b(\d{1,2}) ?[-–] ?(\d{1,2})\b/g))
    for (let number = Number(from); number < Number(to); number++) labels.add(`${number}`)
  const named = options.filter(({ label }) => labels.has(label))
  if (named.length || !isShort(reply)) return named.map(({ range }) => range)
  // "Shall I?" means nothing without the sentences before it, and a yes shows that something was asked.
  const ending = answer.slice(-OPTION_LENGTH)
  if (!/[?？]/.test(ending) && !/\byes\b/i.test(reply)) return []
  const cutOff = ending === answer ? 0 : Math.max(0, ending.search(SENTENCE_START))
  const asked: Range = [answer.length - ending.length + cutOff, answer.length]
  return isBare(reply) ? [asked] : [...options.map(({ range }) => range), asked]
}

const [OPEN, CLOSE] = ["<protect>", "</protect>"]

/** Only in the user's and the model's text, or any file or page could plant what outlives every summary. */
export const protectedIn = memoize((message: Message): CarriedItem[] =>
  sourcesAt({ message }).flatMap((source) => {
    const { text, author } = source.passage
    const ranges: Range[] = []
    for (let open = author === "user" || author === "model" ? text.indexOf(OPEN) : -1; open >= 0; ) {
      const close = text.indexOf(CLOSE, open)
      if (close < 0) break
      if (text.slice(open + OPEN.length, close).trim()) ranges.push([open + OPEN.length, close])
      open = text.indexOf(OPEN, close)
    }
    return ranges.length ? { kind: "protected", pieces: [{ ...source, ranges }], why: "it is in <protect> tags" } : []
  }),
)
