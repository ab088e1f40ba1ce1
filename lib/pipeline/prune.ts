import { isCompression } from "../conversation/calls.ts"
import { prunedInput, withoutEcho } from "../conversation/markers.ts"
import type { Call, Conversation, Message } from "../conversation/message.ts"
import type { Stub } from "../ledger/entries.ts"
import { attachmentsStub, callStub, type Ledger } from "../ledger/ledger.ts"
import type { Coverage } from "./sync.ts"
import type { CallView, Shown } from "./view.ts"

/** Drops covered messages and puts stubs in place. */
export const prune = (
  conversation: Conversation,
  ledger: Ledger,
  coverage: Pick<Coverage, "hidden" | "held">,
): Shown[] =>
  conversation
    .filter(({ key }) => !coverage.hidden.has(key))
    .map((message) => show(message, coverage.held.has(message.key) ? undefined : ledger))

/** The message with its stubs in `ledger` in place, or whole if no ledger is given. */
export function show(message: Message, ledger?: Ledger): Shown {
  const attachments = ledger && attachmentsStub(ledger, message)?.output
  return {
    kind: "shown",
    message,
    texts: message.role === "assistant" ? message.texts.map(withoutEcho) : message.texts,
    withoutMedia: attachments !== undefined,
    calls: message.calls.map((call, index) => showCall(call, ledger && callStub(ledger, message, index))),
    trailer: attachments ? `\n${attachments}` : "",
  }
}

export function showCall(call: Call, stub: Stub | undefined): CallView {
  // A compress call that went through is a block now, and its summary must not be paid for twice.
  const note = isCompression(call) ? "[stored as the summary above]" : stub?.input
  return { call, input: note === undefined ? undefined : prunedInput(note), output: stub?.output, trailer: "" }
}
