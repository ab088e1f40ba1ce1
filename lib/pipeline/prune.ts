import { isCompression } from "../conversation/calls.ts"
import { prunedInput, withoutEcho } from "../conversation/markers.ts"
import type { Call, Conversation, Message } from "../conversation/message.ts"
import { blockRef } from "../conversation/refs.ts"
import { readCarried } from "../ledger/carried.ts"
import type { Stub } from "../ledger/entries.ts"
import type { Block, Ledger } from "../ledger/ledger.ts"
import { attachmentsStub, callStub, textStub } from "../ledger/ledger.ts"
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
    stubs && (stub?.until === undefined || exists(stub.until)) ? stub : undefined
  const attachments = inForce(attachmentsStub(ledger, message))?.output
  return {
    kind: "shown",
    message,
    texts: message.role === "assistant" ? message.texts.map(withoutEcho) : message.texts,
    shortened: inForce(textStub(ledger, message))?.output,
    withoutMedia: attachments !== undefined,
    withoutReasoning: ledger.withoutReasoning.has(message.key),
    calls: message.calls.map((call, index) => {
      const view = showCall(call, inForce(callStub(ledger, message, index)))
      const note = isCompression(call) && whereStored(call, ledger, states)
      return note ? { ...view, input: prunedInput(note) } : view
    }),
    trailer: attachments ? `\n${attachments}` : "",
  }
}

export const showCall = (call: Call, stub: Stub | undefined): CallView => ({
  call,
  input: stub?.input === undefined ? undefined : prunedInput(stub.input),
  output: stub?.output,
  trailer: "",
})

/**
 * A compress call that went through is a block now, and its summary must not be paid for twice. But if this journal
 * does not have the block, the arguments are the only copy.
 */
function whereStored(call: Call, ledger: Ledger, states: Showing["states"]): string | undefined {
  const name = readCarried(call)?.call
  // Format 1 and the plugin that users switch from stored no name.
  const isNamedInResult = ({ id, origin, topic }: Block): boolean =>
    origin === "import" || (origin === "model" && call.output.includes(blockRef(id)) && mentions(call, topic))
  const blocks = [...ledger.blocks.values()].filter((block) => (name ? block.call === name : isNamedInResult(block)))
  if (!blocks.length) return undefined
  const isInView = !name || blocks.every(({ id }) => !states || states.get(id) === "active")
  return isInView ? "[stored as the summary above]" : `[stored as ${blocks.map(({ id }) => blockRef(id)).join(", ")}]`
}

/** A call that gave no topic got the usual one. */
const mentions = ({ input }: Call, topic: string): boolean =>
  typeof input.topic !== "string" || JSON.stringify(input).includes(JSON.stringify(topic.slice(0, 12)).slice(1, -1))

/** As with no plugin, but for reasoning that the provider would refuse since it was written under another view. */
export const wholeView = (conversation: Conversation, { withoutReasoning }: Ledger): Shown[] =>
  conversation.map((message) => ({ ...asIs(message), withoutReasoning: withoutReasoning.has(message.key) }))
