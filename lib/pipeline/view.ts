import type { Call } from "../conversation/call.ts"
import { type Media, mediaTokens } from "../conversation/media.ts"
import { type Message, textTokens } from "../conversation/message.ts"
import type { Source } from "../conversation/passages.ts"
import {
  CALL_OVERHEAD,
  type EstimatedTokens,
  estimateJsonTokens,
  estimateTokens,
  MESSAGE_OVERHEAD,
  sum,
} from "../conversation/tokens.ts"
import type { Copy } from "../ledger/entries.ts"
import type { Block } from "../ledger/ledger.ts"
import { memoize } from "../text/memo.ts"

/** What changes about a call on its way out. An unset field goes as the host has it. */
export interface CallView {
  call: Call
  input?: Record<string, unknown>
  /** Replaces the result's text and its media. */
  output?: string
  /** Follows the result. */
  trailer: string
}

/** One of the host's messages. */
export interface Shown {
  kind: "shown"
  message: Message
  /** One for each of the message's texts. */
  texts: readonly string[]
  /** Goes in place of all the texts of a user message, whose bulk it leaves out. */
  shortened?: string
  withoutMedia: boolean
  withoutReasoning?: boolean
  calls: readonly CallView[]
  /** Follows a user message. */
  trailer: string
}

/** A text of ours: a block's summary, or a note that keeps the request valid. turns.ts decides what carries it. */
export interface Inserted {
  kind: "inserted"
  text: string
  tokens: EstimatedTokens
  /** The host's message in whose place it stands. */
  message: Message
  block?: Block
  /** Set if it is a copy, which follows `message` and does not stand in its place. */
  copy?: Copy
  piece?: Piece
}

/** All of a passage, parts of it, or a line in its place. */
export type Piece = Source & Pick<Copy, "ranges" | "line" | "answered">

export type Item = Shown | Inserted

/** What the provider is to receive. */
export type View = readonly Item[]

export const isShown = (item: Item): item is Shown => item.kind === "shown"

export const blocksIn = (view: View): Block[] =>
  view.filter((item) => item.kind === "inserted").flatMap(({ block }) => block ?? [])

export const inserted = (text: string, message: Message, block?: Block): Inserted => ({
  kind: "inserted",
  text,
  tokens: MESSAGE_OVERHEAD + estimateTokens(text),
  message,
  block,
})

export const asIs = (message: Message): Shown => ({
  kind: "shown",
  message,
  texts: message.texts.map(({ text }) => text),
  withoutMedia: false,
  calls: message.calls.map((call) => ({ call, trailer: "" })),
  trailer: "",
})

/** The images and documents that go out with an item. */
export const mediaShown = memoize((item: Item): readonly Media[] => {
  if (!isShown(item)) return []
  const inResults = item.calls.flatMap(({ call, output }) => (output === undefined ? call.media : []))
  return item.withoutMedia ? inResults : [...item.message.media, ...inResults]
})

export const callTokens = ({ call, input, output, trailer }: CallView): EstimatedTokens =>
  (input ? CALL_OVERHEAD + estimateJsonTokens(input) : call.inputTokens) +
  (output === undefined ? call.outputTokens : estimateTokens(output)) +
  estimateTokens(trailer)

export const itemTokens = memoize((item: Item): EstimatedTokens => {
  if (!isShown(item)) return item.tokens
  const { message, shortened, withoutMedia, calls, trailer } = item
  const dropped =
    (withoutMedia ? mediaTokens(message.media) : 0) + (item.withoutReasoning ? message.reasoningTokens : 0)
  const cut = shortened === undefined ? 0 : textTokens(message) - estimateTokens(shortened)
  return message.ownTokens - dropped - cut + sum(calls, callTokens) + estimateTokens(trailer)
})

export const viewTokens = (view: View): EstimatedTokens => sum(view, itemTokens)

/** What a host takes off the view by cutting each result to this many characters. */
export const cutFromResults = (view: View, length: number): EstimatedTokens =>
  sum(
    view.filter(isShown).flatMap(({ calls }) => calls),
    ({ call, output = call.output }) => estimateTokens(output.slice(length)),
  )
