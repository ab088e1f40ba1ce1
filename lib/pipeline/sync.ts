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
  exists: Exists
}

export const activeBlocks = ({ anchors }: Coverage): Block[] => [...anchors.values()].flat()

/** Says whether the session still has a message. */
export type Exists = (key: string) => boolean

export function existsIn(conversation: Conversation): Exists {
  let keys: Set<string> | undefined
  return (key) => {
    keys ??= new Set(conversation.map((message) => message.key))
    return keys.has(key)
  }
}

/** Pass `exists` when the list is only a part of the session, as the one that the host hands over to compact. */
export function sync(conversation: Conversation, ledger: Ledger, exists = existsIn(conversation)): Coverage {
  const members = membersByBlock(conversation, ledger)
  const coverage: Coverage = {
    members,
    states: new Map(),
    hidden: new Set(),
    held: new Set(),
    anchors: new Map(),
    exists,
  }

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

export function membersByBlock(conversation: Conversation, ledger: Ledger): Map<number, Message[]> {
  const members = new Map<number, Message[]>()
  if (!ledger.blocks.size) return members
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
  if (isUndone(block, ledger, exists)) return "undone"
  if (block.restored || ledger.whole) return "restored"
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

/**
 * Only an undo retires a block, and an undo takes its last message with all that came after. A deletion or a
 * compaction leaves something later. This is noted in the journal before any new message gets a ref.
 */
export function isUndone(block: Block, ledger: Ledger, exists: Exists): boolean {
  if (block.undone || block.end.some(exists)) return block.undone === true
  // Format 1 noted no undo, so later messages may have come after one.
  if (block.undone === undefined) return true
  const last = ledger.messages.get(block.end[0] ?? "")?.ref ?? 0
  for (const [key, { ref = 0 }] of ledger.messages) if (ref > last && exists(key)) return false
  return true
}

/**
 * Whether the session still has the block's work, in its list or before a compaction. `exists` is of its whole history.
 */
export const stillStands = (block: Block, ledger: Ledger, exists: Exists): boolean =>
  [block.anchor, ...block.end].some(exists) && !isUndone(block, ledger, exists)
