import { type Call, isOurs } from "../conversation/call.ts"
import { quotedStubs } from "../conversation/markers.ts"
import { messageRef } from "../conversation/refs.ts"
import { allCopies } from "../ledger/places.ts"
import type { Runtime } from "../session/runtime.ts"

/** Why a call must not run, if it would put one of this session's stubs where content belongs. */
export function guard({ sessions }: Runtime, sessionID: string, call: Call): string | undefined {
  if (isOurs(call)) return undefined
  const quoted = written(call).flatMap(quotedStubs)
  if (!quoted.length) return undefined

  // Text that only looks like a stub, as in this plugin's own docs, is the user's to write.
  const { journal } = sessions.get(sessionID)
  journal.refresh()
  const { stubs } = journal.ledger.decisions
  const stubbed = new Set(
    [...stubs.keys(), ...allCopies(journal.ledger).map(({ message }) => message)].map(
      (key) => journal.ledger.messages.get(key)?.ref,
    ),
  )
  const number = quoted.find((one) => stubbed.has(one))
  if (number === undefined) return undefined
  const ref = messageRef(number)
  return `Refused, and nothing was done: this call contains a stub, not the content. Get the original with dcp_recall {"ref": "${ref}"}, then try again.`
}

/** The strings that a call would write, run or send. What an edit takes out of a file is not among them. */
function written({ action, strings }: Call): readonly string[] {
  if (action.kind !== "change") return strings
  return action.changes.flatMap((change) => {
    if (change.kind !== "write" && change.kind !== "replace") return strings
    return change.kind === "write"
      ? change.content
      : change.after.split("\n").filter((line) => !change.before.includes(line))
  })
}
