// What a batch took, in words for the report.
import { isPrompt, isStep, type Message, messageProse } from "../conversation/message.ts"
import type { Workspace } from "../conversation/paths.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { describeForUser, explainBlock, explainStub, plannedMembers } from "../policy/explain.ts"
import type { Batch } from "../policy/plan.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { addUnder, distinct } from "../text/values.ts"

export interface TakenForReason {
  why: string
  /** The calls whose results went, and the messages that had none. */
  what: string[]
}

export interface BatchReport {
  /** The step that it ran before, counting from 1. */
  step: number
  cause: string
  /** Why it ran just then, as the plugin's detailed notice has it. */
  reason: string
  /** By how much it made the request smaller. */
  freed: ProviderTokens
  /** By reason. */
  taken: TakenForReason[]
}

const QUOTED_LENGTH = 80

/** With forward slashes, as the calls' paths have, so that those of Windows are shortened too. */
export const namingIn = ({ directory, root }: Workspace): Workspace => ({
  directory,
  root: root.replaceAll("\\", "/") || "/",
})

function describeMessage(message: Message, { workspace }: Snapshot): string[] {
  if (message.calls.length) return message.calls.map((call) => describeForUser(call, workspace))
  if (!isPrompt(message) && !isStep(message)) return ["a notice from opencode"]
  const text = oneLine(messageProse(message), QUOTED_LENGTH)
  return text ? [`the ${message.role === "user" ? "prompt" : "answer"} "${text}"`] : []
}

export function describeTaken(snapshot: Snapshot, { plan, cause }: Batch): TakenForReason[] {
  const byReason = new Map<string, string[]>()
  for (const block of plan.blocks) {
    const members = plannedMembers(snapshot, block)
    const { what, why } = explainBlock({ ...block, cause }, members)
    // What it takes over from earlier summaries was listed with their batches.
    const fresh = members.filter(({ key }) => !snapshot.coverage.hidden.has(key))
    const items = fresh.flatMap((message) => describeMessage(message, snapshot))
    if (fresh.length < members.length)
      items.unshift(`the earlier summary of ${plural(members.length - fresh.length, "message")} (${what})`)
    for (const item of items) addUnder(byReason, why, item)
  }
  for (const stub of plan.stubs) {
    const message = snapshot.conversation.find(({ key }) => key === stub.message)
    if (!message) continue
    const { what, why } = explainStub(snapshot, message, { ...stub, cause })
    addUnder(byReason, why, what)
  }
  return [...byReason].map(([why, what]) => ({ why, what: distinct(what) }))
}
