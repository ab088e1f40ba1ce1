import type { Conversation, Message } from "../conversation/message.ts"
import { type Block, blocksOver, type Ledger } from "../ledger/ledger.ts"
import type { BlockState } from "../protocol.ts"

/** How the ledger's blocks lie on one list of messages. */
export interface Coverage {
  /** Each block's messages that are in the list, in its order. */
  members: Map<number, Message[]>
  /** A block with no message in the list has no state here. */
  states: Map<number, BlockState>
  hidden: Set<string>
  /** Pinned or restored: shown in full, and left alone by automatic batches. */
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

/** Pass `exists` when the list is only a part of the session, as the one that the host hands over to compact. */
export function sync(conversation: Conversation, ledger: Ledger, exists = existsIn(conversation)): Coverage {
  const members = membersByBlock(conversation, ledger)
  const coverage: Coverage = { members, states: new Map(), hidden: new Set(), held: new Set(), anchors: new Map() }

  // Newest first, so that any block that could replace this one has been judged already.
  for (const [id, messages] of [...members].sort(([a], [b]) => b - a)) {
    const block = ledger.blocks.get(id)
    if (!block) continue
    const state = decideState(block, messages, ledger, coverage.states, exists)
    coverage.states.set(id, state)
    if (state === "restored") for (const { key } of messages) coverage.held.add(key)
    if (state !== "active") continue
    for (const { key } of messages) coverage.hidden.add(key)
    const anchor = findAnchor(block, messages, conversation)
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

function decideState(
  block: Block,
  messages: readonly Message[],
  ledger: Ledger,
  newer: ReadonlyMap<number, BlockState>,
  exists: Exists,
): BlockState {
  // An undo removes messages from the end, and a compaction from the start. So only a missing end means an undo.
  if (!block.end.some(exists)) return "undone"
  if (block.restored) return "restored"
  const [first] = messages
  const candidates = first ? blocksOver(ledger, first).filter((id) => newer.get(id) === "active") : []
  const inside = (id: number): boolean => messages.every((message) => blocksOver(ledger, message).lastIndexOf(id) >= 0)
  return candidates.some(inside) ? "replaced" : "active"
}

function findAnchor(block: Block, messages: readonly Message[], conversation: Conversation): string {
  const [first] = messages
  // A request must open with a user message, which the summary then is.
  const anchored = first !== conversation[0] && messages.some(({ key }) => key === block.anchor)
  return anchored || !first ? block.anchor : first.key
}
