import type { Message } from "../conversation/message.ts"
import { callRef, messageRef } from "../conversation/refs.ts"
import { addCounts } from "../text/values.ts"
import type { CacheEvidence } from "./cache-evidence.ts"
import type {
  Bill,
  Copy,
  EmergencyRecord,
  ImageCap,
  NewBlock,
  PreparedSummary,
  RequestRecord,
  Stub,
} from "./entries.ts"
import { LayeredMap } from "./layered-map.ts"

export interface Block extends Omit<NewBlock, "covers" | "includes"> {
  /** That of the batch that made it. */
  cause: string
  restored: boolean
  undone: boolean
  /** How many of its messages had been deleted when its text was last written. */
  deleted?: number
  /** The user's own corrections, of this summary or of those that it replaced. */
  notes?: readonly string[]
}

export type StoredStub = Stub & Pick<Block, "cause">

export interface MessageRecord {
  ref?: number
  /** The host's id for it in this session. */
  id?: string
}

export interface CleanTail {
  prompts: number
  calls: number
}

export interface Savings {
  tokens: number
  usd: number
}

export interface McpState {
  /** The host's MCP tools, as a hash. Empty if it has none. */
  host: string
  /** Those that requests go without. Unset, they go without `dcp_tools` instead. */
  hidden?: readonly string[]
  /** The size of what is sent of them, and of what stands for the rest. */
  tokens: number
  /** Some have been hidden, in this session or before it was forked. */
  onDemand: boolean
  /** Each with how many requests there had been when it was loaded. */
  loaded: Map<string, number>
  /** The steps that loaded some, and what writing the system prompt and tools again has cost. */
  loads: number
  usd: number
}

/** All that decides how a message is shown. While this is the same object, so is the view of every message sent. */
export interface Decisions {
  blocks: Map<number, Readonly<Block>>
  /** The only record of what covers each message, oldest block first. Messages with the same blocks share one list. */
  allBlockIds: Map<string, readonly number[]>
  stubs: Map<string, readonly StoredStub[]>
  /** By the message that they follow. */
  copies: Map<string, readonly Copy[]>

  pins: Set<string>
  /** A nudge that a batch has dropped is empty. It still counts as one that the model ignored. */
  nudges: Map<string, string>
  withoutReasoning: Set<string>
  /** Nothing is left out of the view or added to it. Unlike `off`, this follows the config too, and what fits. */
  whole: boolean
}

/** Everything known about a session: the fold of its journal. Messages go by their keys. */
export interface Ledger {
  decisions: Decisions
  messages: LayeredMap<Readonly<MessageRecord>>
  /** The key of each of the host's ids. */
  keysByID: LayeredMap<string>
  /** Some records have no id yet, as in a new fork. */
  unbound: boolean
  /** The blocks that an undo may have cut without the journal saying so: see older-formats.ts. */
  unchecked: number[]
  nextRef: number
  nextBlock: number
  /** The paths and globs that the user has pinned, and the single results, by `placeID`. */
  pinnedFiles: Set<string>
  pinnedResults: Set<string>
  /** What the user does not want carried, by `placeID` or `sourceID`. */
  dismissed: Set<string>
  /** The user's standing notes, each with the message that was the newest then. */
  notes: { text: string; after?: string }[]
  /** As of what the copies were last chosen, and whether a decision since may have changed them. Unset if never. */
  carried?: { newest?: string; checkpoint?: string; isDue: boolean }

  /** By message, the slots of the calls that fetched again what we had taken. */
  refetches: Map<string, readonly number[]>
  /** By the time of a native compaction, what had come after the last message that we had changed. */
  cleanTails: Map<number, CleanTail>
  /** Unset, the config decides. */
  manual?: boolean
  /** The user has turned pruning off here. */
  off: boolean
  systemText?: string
  /** Messages from this ref on have been in no request yet. */
  firstUnsentRef: number
  /** The messages whose view has changed since the last request. From the first of them on, the cache is lost. */
  rewritten: Set<string>
  /** Who has changed the tools or the system prompt since the last request. They come first, so all the cache is lost. */
  frameChangedBy?: "host" | "plugin"
  /** The latest requests, oldest first, and how many there have been. */
  requests: RequestRecord[]
  requestCount: number
  lastBatchRequest: number
  /** The latest emergency batches, each with the number of the request that it ran before. */
  emergencies: (EmergencyRecord & { request: number })[]
  prepared?: PreparedSummary
  saved: Savings
  /** With the plugin and without, since the session began or was forked. */
  bill: Bill
  /** The sessions of the subagents that this one has started since then. */
  subagents: Set<string>
  /** By model, what the provider's counts have shown of its cache. */
  cacheEvidence: Map<string, CacheEvidence>
  /** By `capKey`, the caps on media that refusals have shown. */
  imageCaps: Map<string, ImageCap>
  /** The models that are no longer asked for a summary on top of their cached prefix. */
  prefixFailed: Set<string>
  /** What the summariser cost, already taken off `saved`. */
  spentUsd: number
  mcp: McpState
  /** The sessions whose work this one carries on, the oldest first. */
  handedFrom: string[]
  /** The topics of the warnings that need not be given again. */
  warned: Set<string>
}

export const capKey = (model: string, of: ImageCap["of"]): string => (of ? `${model} ${of}` : model)

export const emptyBill = (): Bill => ({
  cost: 0,
  plainCost: 0,
  discount: 0,
  plainDiscount: 0,
  plainTokens: 0,
  compactions: 0,
  fetchedBack: 0,
})

export const addBills = (a: Bill, b: Bill): Bill => addCounts(a, b)

export const emptyLedger = (): Ledger => ({
  decisions: {
    blocks: new Map(),
    allBlockIds: new Map(),
    stubs: new Map(),
    copies: new Map(),
    pins: new Set(),
    nudges: new Map(),
    withoutReasoning: new Set(),
    whole: false,
  },
  messages: new LayeredMap(),
  keysByID: new LayeredMap(),
  unbound: false,
  unchecked: [],
  nextRef: 1,
  nextBlock: 1,
  pinnedFiles: new Set(),
  pinnedResults: new Set(),
  dismissed: new Set(),
  notes: [],

  off: false,
  firstUnsentRef: 1,
  refetches: new Map(),
  cleanTails: new Map(),
  rewritten: new Set(),
  requests: [],
  requestCount: 0,
  lastBatchRequest: 0,
  emergencies: [],
  saved: { tokens: 0, usd: 0 },
  spentUsd: 0,
  bill: emptyBill(),
  subagents: new Set(),
  cacheEvidence: new Map(),
  imageCaps: new Map(),
  prefixFailed: new Set(),
  mcp: { host: "", tokens: 0, onDemand: false, loaded: new Map(), loads: 0, usd: 0 },
  handedFrom: [],
  warned: new Set(),
})

/** An id that a fork has renewed names no message any more. */
export function keyOfID({ messages, keysByID }: Ledger, id: string): string | undefined {
  const key = keysByID.get(id)
  return key !== undefined && messages.get(key)?.id === id ? key : undefined
}

export const refNumber = (ledger: Ledger, message: Message): number | undefined => ledger.messages.get(message.key)?.ref

export const isUnsent = (ledger: Ledger, message: Message): boolean =>
  (refNumber(ledger, message) ?? ledger.firstUnsentRef) >= ledger.firstUnsentRef

/** A message has no ref only while the journal cannot be written, and then no decision can name it either. */
export function refFor(ledger: Ledger, message: Message, callIndex?: number): string {
  const number = refNumber(ledger, message) ?? 0
  return callIndex === undefined ? messageRef(number) : callRef(number, callIndex, message.calls.length)
}

/** Where in its message a stub stands, as `Stub.call` stores it. */
export const TEXT_SLOT = -1
export const ATTACHMENTS_SLOT = 0
/** The reason of a stub for what a compaction left of a result, once there is a whole copy of it. Not even a pin lifts it. */
export const COPIED = "copied"
export const callSlot = (callIndex: number): number => callIndex + 1

export function callStub(ledger: Ledger, message: Message, callIndex: number): StoredStub | undefined {
  const id = message.calls[callIndex]?.id
  const isAtSlot = ({ call }: Stub): boolean => call === callSlot(callIndex)
  return ledger.decisions.stubs
    .get(message.key)
    ?.findLast((stub) => (stub.callID === undefined ? isAtSlot(stub) : stub.callID === id))
}

/** Where a stub for this call stands. Some providers give all calls one id, which then tells none apart. */
export function stubPlace({ key, calls }: Message, callIndex: number): Pick<Stub, "message" | "call" | "callID"> {
  const id = calls[callIndex]?.id
  const isUnique = calls.filter((call) => call.id === id).length === 1
  return { message: key, call: callSlot(callIndex), ...(isUnique && { callID: id }) }
}

/** The stub for a message's own text, or for the call at this slot. */
export const stubAt = (ledger: Ledger, key: string, slot: number): StoredStub | undefined =>
  ledger.decisions.stubs.get(key)?.find((stub) => stub.call === slot)

export const attachmentsStub = (ledger: Ledger, message: Message): StoredStub | undefined =>
  stubAt(ledger, message.key, ATTACHMENTS_SLOT)

export const textStub = (ledger: Ledger, message: Message): StoredStub | undefined =>
  stubAt(ledger, message.key, TEXT_SLOT)

export const isRefetch = (ledger: Ledger, message: Message, callIndex: number): boolean =>
  ledger.refetches.get(message.key)?.includes(callSlot(callIndex)) ?? false

export const NO_BLOCKS: readonly number[] = []

export const blocksOver = (ledger: Ledger, message: Message): readonly number[] =>
  ledger.decisions.allBlockIds.get(message.key) ?? NO_BLOCKS

export const coveredBy = (ledger: Ledger, id: number, messages: readonly Message[]): Message[] =>
  messages.filter((message) => blocksOver(ledger, message).includes(id))

export const hasPruned = ({ decisions: { blocks, stubs } }: Ledger): boolean => blocks.size + stubs.size > 0
