import type { Conversation, Message } from "../conversation/message.ts"
import { type Block, blocksOver, type Ledger } from "../ledger/ledger.ts"

export type BlockState = "active" | "restored" | "replaced" | "undone" | "compacted"

/** How the ledger's blocks lie on one list of messages. */
export interface Coverage {
  /** Each block's messages that are in the list, in its order. */
  members: Map<number, Message[]>
  /** A block with no message in the list has no state here. */
  states: Map<number, BlockState>
  hidden: Set<string>
  /** Pinned or restored: shown in full, and left alone by automatic passes. */
  held: Set<string>
  /** The active blocks, by the key of the message at which each is shown. */
  anchors: Map<string, Block[]>
}

export const activeBlocks = ({ anchors }: Coverage): Block[] => [...anchors.values()].flat()

/** Says whether the session still has a message. */
export type Exists = (key: string) => boolean

export function existsIn(conversation: Conversation): Exists {
  const keys = new Set<string>()
  for (const { key } of conversation) keys.add(key)
  return (key) => keys.has(key)
}

/** `exists` is for a list that proves no deletion, such as the head handed over for compaction. */
export function sync(conversation: Conversation, ledger: Ledger, exists = existsIn(conversation)): Coverage {
  const members = membersByBlock(conversation, ledger)
  const coverage: Coverage = { members, states: new Map(), hidden: new Set(), held: new Set(), anchors: new Map() }

  // Newest first, so that any block that could replace this one has been judged already.
  for (const [id, messages] of [...members].sort(([a], [b]) => b - a)) {
    const block = ledger.blocks.get(id)
    if (!block) continue
    const state = stateOf(block, messages, ledger, coverage.states, exists)
    coverage.states.set(id, state)
    if (state === "restored") for (const { key } of messages) coverage.held.add(key)
    if (state !== "active") continue
    for (const { key } of messages) coverage.hidden.add(key)
    const anchor = anchorOf(block, messages, conversation)
    coverage.anchors.set(anchor, [block, ...(coverage.anchors.get(anchor) ?? [])])
  }
  for (const key of ledger.pins) {
    coverage.hidden.delete(key)
    coverage.held.add(key)
  }
  return coverage
}

function membersByBlock(conversation: Conversation, ledger: Ledger): Map<number, Message[]> {
  const members = new Map<number, Message[]>()
  for (const message of conversation) {
    for (const id of blocksOver(ledger, message)) {
      const messages = members.get(id)
      if (messages) messages.push(message)
      else members.set(id, [message])
    }
  }
  return members
}

function stateOf(
  block: Block,
  messages: readonly Message[],
  ledger: Ledger,
  newer: ReadonlyMap<number, BlockState>,
  exists: Exists,
): BlockState {
  // Compaction removes a block's start, so only a missing end says that its work was undone.
  if (!block.end.some(exists)) return "undone"
  if (block.restored) return "restored"
  const [first] = messages
  const candidates = first ? blocksOver(ledger, first).filter((id) => newer.get(id) === "active") : []
  const inside = (id: number): boolean => messages.every((message) => blocksOver(ledger, message).lastIndexOf(id) >= 0)
  return candidates.some(inside) ? "replaced" : "active"
}

function anchorOf(block: Block, messages: readonly Message[], conversation: Conversation): string {
  const [first] = messages
  // A request must open with a user message, which the summary then is.
  const anchored = first !== conversation[0] && messages.some(({ key }) => key === block.anchor)
  return anchored || !first ? block.anchor : first.key
}
