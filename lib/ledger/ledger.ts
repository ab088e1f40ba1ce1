import type { Message } from "../conversation/message.ts"
import { callRef, messageRef } from "../conversation/refs.ts"
import type { NewBlock, Pass, RequestRecord, Stub } from "./entries.ts"

export interface Block extends Omit<NewBlock, "covers" | "includes"> {
  restored: boolean
}

export interface MessageRecord {
  ref?: number
  /** The only record of what covers the message, oldest block first. */
  allBlockIds: number[]
}

export interface Savings {
  tokens: number
  usd: number
}

/** Everything known about a session: the fold of its journal. Messages go by their keys. */
export interface Ledger {
  messages: Map<string, MessageRecord>
  nextRef: number
  blocks: Map<number, Block>
  nextBlock: number
  stubs: Map<string, readonly Stub[]>
  pins: Set<string>
  nudges: Map<string, string>
  /** Unset, the config decides. */
  manual?: boolean
  /** Counts the decisions that changed the view. */
  revision: number
  /** The messages that those decisions touched since the last request: from there on, the cache is lost. */
  rewritten: Set<string>
  /** The latest requests, oldest first, and how many there have been. */
  requests: RequestRecord[]
  rounds: number
  lastBatchRound: number
  /** The latest emergency batches, each with the round that it ran in. */
  passes: (Pass & { round: number })[]
  saved: Savings
  /** What the summariser cost, already taken off `saved`. */
  spentUsd: number
  told: Set<string>
}

export const emptyLedger = (): Ledger => ({
  messages: new Map(),
  nextRef: 1,
  blocks: new Map(),
  nextBlock: 1,
  stubs: new Map(),
  pins: new Set(),
  nudges: new Map(),
  revision: 0,
  rewritten: new Set(),
  requests: [],
  rounds: 0,
  lastBatchRound: 0,
  passes: [],
  saved: { tokens: 0, usd: 0 },
  spentUsd: 0,
  told: new Set(),
})

export const refNumber = (ledger: Ledger, message: Message): number | undefined => ledger.messages.get(message.key)?.ref

/** A message has no ref only while the journal cannot be written, and then no decision can name it either. */
export function refOf(ledger: Ledger, message: Message, callIndex?: number): string {
  const number = refNumber(ledger, message) ?? 0
  return callIndex === undefined ? messageRef(number) : callRef(number, callIndex, message.calls.length)
}

export const stubOf = (ledger: Ledger, message: Message, call: number): Stub | undefined =>
  ledger.stubs.get(message.key)?.find((stub) => stub.call === call)

export const blocksOver = (ledger: Ledger, message: Message): readonly number[] =>
  ledger.messages.get(message.key)?.allBlockIds ?? []

export const coveredBy = (ledger: Ledger, id: number, messages: readonly Message[]): Message[] =>
  messages.filter((message) => blocksOver(ledger, message).includes(id))
