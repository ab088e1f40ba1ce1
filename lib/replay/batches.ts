// What a batch took, in words for the report.
import type { Call } from "../conversation/call.ts"
import type { Conversation } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import type { BatchEntry } from "../ledger/entries.ts"
import { describeForUser, explainBlock, explainStub, type Naming } from "../policy/explain.ts"

export interface TakenForReason {
  why: string
  /** The calls whose results went, or else the messages. */
  what: string[]
}

export interface BatchReport {
  /** The step that it ran before, counting from 1. */
  step: number
  cause: string
  /** By how much it made the request smaller. */
  freed: ProviderTokens
  /** By reason. */
  taken: TakenForReason[]
}

export function describeTaken(naming: Naming, batch: BatchEntry, conversation: Conversation): TakenForReason[] {
  const { blocks, stubs, cause } = batch
  const byKey = new Map(conversation.map((message) => [message.key, message]))
  const byReason = new Map<string, Set<string>>()
  const add = (why: string, what: readonly string[]): void => {
    byReason.set(why, new Set([...(byReason.get(why) ?? []), ...what]))
  }
  const describe = (call: Call): string => describeForUser(call, naming.workspace)

  for (const block of blocks) {
    const members = block.covers.flatMap((key) => byKey.get(key) ?? [])
    const { what, why } = explainBlock({ ...block, shrunken: block.brief, cause }, members)
    const calls = members.flatMap((message) => message.calls)
    add(why, calls.length ? calls.map(describe) : [what])
  }
  for (const stub of stubs) {
    const message = byKey.get(stub.message)
    if (!message) continue
    const { what, why } = explainStub(naming, message, { ...stub, cause })
    add(why, [what])
  }
  return [...byReason].map(([why, what]) => ({ why, what: [...what] }))
}
