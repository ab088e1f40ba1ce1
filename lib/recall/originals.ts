import { type Call, type Conversation, type Media, type Message, messageProse } from "../conversation/message.ts"
import { blockRef, messageRef, parseRef } from "../conversation/refs.ts"
import { coveredBy, type Ledger, refFor, refNumber } from "../ledger/ledger.ts"
import { oneLine } from "../text/clip.ts"

export interface Original {
  text: string
  media: Media[]
}

/** What `name` stood for, word for word. Throws if the session has no such thing. */
export function findOriginal(name: string, history: Conversation, ledger: Ledger): Original {
  const ref = parseRef(name)
  if (ref?.kind === "block") {
    const block = ledger.blocks.get(ref.block)
    const members = coveredBy(ledger, ref.block, history)
    if (!block || !members.length) throw unknown(name, ledger)
    const originals = members.map((message) => messageText(message, ledger))
    return { text: [...originals, `--- the summary of ${blockRef(block.id)}\n${block.summary}`].join("\n"), media: [] }
  }
  const message = messageNamed(name, history, ledger)
  if (ref?.call === undefined) {
    return { text: messageText(message, ledger), media: [message, ...message.calls].flatMap(({ media }) => media) }
  }
  const call = message.calls[ref.call - 1]
  if (!call)
    throw new Error(
      `${refFor(ledger, message)} has ${message.calls.length} tool calls, so there is no call ${ref.call}.`,
    )
  return { text: callText(call, refFor(ledger, message, ref.call - 1)), media: call.media }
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

function messageText(message: Message, ledger: Ledger): string {
  const ref = refFor(ledger, message)
  const prose = messageProse(message)
  return [
    ...(message.reasoning ? [`--- ${ref} reasoning\n${message.reasoning}`] : []),
    ...(prose ? [`--- ${ref} ${message.role}\n${prose}`] : []),
    ...message.calls.map((call, index) => callText(call, refFor(ledger, message, index))),
  ].join("\n")
}

/** Strings are given as they are, not as JSON, so that the content of a write can be used again. */
export const argumentsText = ({ input }: Call): string =>
  Object.entries(input)
    .map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n")

const callText = (call: Call, ref: string): string =>
  `--- ${ref} ${call.tool} call\n${argumentsText(call)}\n--- ${ref} ${call.failed ? "error" : "result"}\n${call.output}`
