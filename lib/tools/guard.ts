import { changesFiles, isShell } from "../conversation/calls.ts"
import { quotedStubs } from "../conversation/markers.ts"
import { isRecord } from "../conversation/message.ts"
import { messageRef } from "../conversation/refs.ts"
import type { Runtime } from "../session/runtime.ts"

/** Why a call must not run, if it would put one of this session's stubs where content belongs. */
export function guard({ sessions }: Runtime, sessionID: string, tool: string, input: unknown): string | undefined {
  if (!changesFiles(tool) && !isShell(tool)) return undefined
  const quoted = written(input).flatMap(quotedStubs)
  if (!quoted.length) return undefined

  // Text that only looks like a stub, as in this plugin's own docs, is the user's to write.
  const { journal } = sessions.get(sessionID)
  journal.refresh()
  const stubbed = new Set([...journal.ledger.stubs.keys()].map((key) => journal.ledger.messages.get(key)?.ref))
  const number = quoted.find((one) => stubbed.has(one))
  if (number === undefined) return undefined
  const ref = messageRef(number)
  return `Refused, and nothing was changed: this call contains a stub, not the content. Get the original with dcp_recall {"ref": "${ref}"}, then try again.`
}

/** The strings that a call would write or run. What an edit takes out of a file is not among them. */
function written(value: unknown): string[] {
  if (typeof value === "string") return [value]
  if (Array.isArray(value)) return value.flatMap(written)
  if (!isRecord(value)) return []
  const { oldString: _, patchText, ...rest } = value
  const added = typeof patchText === "string" ? patchText.split("\n").filter((line) => !/^[- ]/.test(line)) : []
  return [...added, ...Object.values(rest).flatMap(written)]
}
