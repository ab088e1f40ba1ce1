// What a batch took, in words for the report.
import { describeCall } from "../conversation/calls.ts"
import type { Conversation } from "../conversation/message.ts"
import type { Entry } from "../ledger/entries.ts"
import { callSlot } from "../ledger/ledger.ts"

export type BatchEntry = Extract<Entry, { type: "batch" }>

export interface Taken {
  /** What became of it, and why. */
  outcome: string
  /** The calls whose results went. */
  calls: string[]
}

export interface Batch {
  /** The step that it ran before, counting from 1. */
  step: number
  cause: string
  taken: Taken[]
}

export function describeTaken({ blocks, stubs }: BatchEntry, conversation: Conversation): Taken[] {
  const callsByKey = new Map(conversation.map(({ key, calls }) => [key, calls]))
  const callsIn = (key: string) => callsByKey.get(key) ?? []
  return [
    ...blocks.map(({ origin, topic, covers }) => ({
      outcome: `${origin === "digest" ? "Digest" : "Summary"}: ${topic}`,
      calls: [...new Set(covers.flatMap(callsIn).map(describeCall))],
    })),
    ...stubs.map(({ message, call: slot, reason }) => ({
      outcome: `Stub: ${reason}`,
      calls: callsIn(message)
        .filter((_, index) => callSlot(index) === slot)
        .map(describeCall),
    })),
  ]
}
