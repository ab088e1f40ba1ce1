import { type Call, instructionsIn, isCompression } from "../conversation/call.ts"
import { prunedInput, withoutEcho } from "../conversation/markers.ts"
import type { Conversation, Message } from "../conversation/message.ts"
import { passagesOf } from "../conversation/passages.ts"
import { blockRef } from "../conversation/refs.ts"
import type { Stub } from "../ledger/entries.ts"
import { attachmentsStub, type Block, COPIED, callStub, type Ledger, textStub } from "../ledger/ledger.ts"
import { partsOf } from "../text/ranges.ts"
import type { Coverage } from "./sync.ts"
import { asIs, type CallView, type Shown } from "./view.ts"

/** Drops covered messages and puts stubs in place. */
export const prune = (
  conversation: Conversation,
  ledger: Ledger,
  { hidden, held, exists, states }: Coverage,
): Shown[] =>
  conversation
    .filter(({ key }) => !hidden.has(key))
    .map((message) => show(message, ledger, { stubs: !held.has(message.key), exists, states }))

interface Showing extends Pick<Coverage, "exists">, Partial<Pick<Coverage, "states">> {
  /** False for a message that goes whole. */
  stubs: boolean
}

export function show(message: Message, ledger: Ledger, { stubs, exists, states }: Showing): Shown {
  const inForce = (stub: Stub | undefined): Stub | undefined =>
    (stubs || stub?.reason === COPIED) && (stub?.until === undefined || exists(stub.until)) ? stub : undefined
  const attachments = inForce(attachmentsStub(ledger, message))?.output
  return {
    kind: "shown",
    message,
    texts: message.texts.map(({ text, author }) => (author === "model" ? withoutEcho(text) : text)),
    shortened: shorten(message, inForce(textStub(ledger, message))),
    withoutMedia: attachments !== undefined,
    withoutReasoning: ledger.decisions.withoutReasoning.has(message.key),
    calls: message.calls.map((call, index) => {
      const view = showCall(call, inForce(callStub(ledger, message, index)))
      const note = isCompression(call) && whereStored(call, ledger, states)
      return note ? { ...view, input: prunedInput(note) } : view
    }),
    trailer: attachments ? `\n${attachments}` : "",
  }
}

function shorten(message: Message, stub: Stub | undefined): string | undefined {
  if (!stub?.ranges) return stub?.output
  return `${partsOf(passagesOf({ message })[0]?.text ?? "", stub.ranges)}\n${stub.output}`
}

/** The host attaches a folder's rules to a read only once, so they stay. */
function withInstructions(call: Call, stub: string): string {
  const instructions = instructionsIn(call) ?? ""
  return stub.includes(instructions) ? stub : `${stub}\n${instructions}`
}

export const showCall = (call: Call, stub: Stub | undefined): CallView => ({
  call,
  input: stub?.input === undefined ? undefined : prunedInput(stub.input),
  output: stub?.output && withInstructions(call, stub.output),
  trailer: "",
})

/**
 * A compress call that went through is a block now, and its summary must not be paid for twice. But if this journal
 * does not have the block, the arguments are the only copy.
 */
function whereStored({ action, output, strings }: Call, ledger: Ledger, states: Showing["states"]): string | undefined {
  if (action.kind !== "compress") return undefined
  // With no name, a call is known by its result and its topic. That of the plugin that users switch from has neither.
  const hasTopic = (topic: string): boolean =>
    action.topic === undefined || strings.some((text) => text.includes(topic.slice(0, 12)))
  const isItsBlock = ({ id, call, origin, topic }: Block): boolean =>
    action.name
      ? call === action.name
      : origin === "import" || (origin === "model" && output.includes(blockRef(id)) && hasTopic(topic))
  const ids = [...ledger.decisions.blocks.values()].filter(isItsBlock).map(({ id }) => id)
  if (!ids.length) return undefined
  const isInView = !action.name || ids.every((id) => !states || states.get(id) === "active")
  return isInView ? "[stored as the summary above]" : `[stored as ${ids.map(blockRef).join(", ")}]`
}

/** As with no plugin, but for reasoning that the provider would refuse since it was written under another view. */
export const wholeView = (conversation: Conversation, { decisions }: Ledger): Shown[] =>
  conversation.map((message) => ({ ...asIs(message), withoutReasoning: decisions.withoutReasoning.has(message.key) }))
