import type { Message } from "../conversation/message.ts"
import { callRef, messageRef } from "../conversation/refs.ts"
import type { EmergencyRecord, NewBlock, RequestRecord, Stub } from "./entries.ts"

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
  requestCount: number
  lastBatchRequest: number
  /** The latest emergency batches, each with the number of the request that it ran before. */
  emergencies: (EmergencyRecord & { request: number })[]
  saved: Savings
  /** What the summariser cost, already taken off `saved`. */
  spentUsd: number
  /** The topics of the warnings that need not be given again. */
  warned: Set<string>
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
  requestCount: 0,
  lastBatchRequest: 0,
  emergencies: [],
  saved: { tokens: 0, usd: 0 },
  spentUsd: 0,
  warned: new Set(),
})

export const refNumber = (ledger: Ledger, message: Message): number | undefined => ledger.messages.get(message.key)?.ref

/** A message has no ref only while the journal cannot be written, and then no decision can name it either. */
export function refFor(ledger: Ledger, message: Message, callIndex?: number): string {
  const number = refNumber(ledger, message) ?? 0
  return callIndex === undefined ? messageRef(number) : callRef(number, callIndex, message.calls.length)
}

/** Where in its message a stub stands, as `Stub.call` stores it. */
export const ATTACHMENTS_SLOT = 0
export const callSlot = (callIndex: number): number => callIndex + 1

const stubIn = (ledger: Ledger, message: Message, slot: number): Stub | undefined =>
  ledger.stubs.get(message.key)?.find((stub) => stub.call === slot)

export const callStub = (ledger: Ledger, message: Message, callIndex: number): Stub | undefined =>
  stubIn(ledger, message, callSlot(callIndex))

export const attachmentsStub = (ledger: Ledger, message: Message): Stub | undefined =>
  stubIn(ledger, message, ATTACHMENTS_SLOT)

/** The ref of what a stub stands for. */
export const stubRef = (ledger: Ledger, { message, call }: Stub): string =>
  messageRef(ledger.messages.get(message)?.ref ?? 0) + (call === ATTACHMENTS_SLOT ? "" : `.${call}`)

export const blocksOver = (ledger: Ledger, message: Message): readonly number[] =>
  ledger.messages.get(message.key)?.allBlockIds ?? []

export const coveredBy = (ledger: Ledger, id: number, messages: readonly Message[]): Message[] =>
  messages.filter((message) => blocksOver(ledger, message).includes(id))
