import type { Conversation, Message } from "../conversation/message.ts"
import { type Block, blocksOver, type Ledger } from "../ledger/ledger.ts"
import type { BlockState } from "../protocol.ts"
import { addUnder } from "../text/values.ts"

/** How the ledger's blocks lie on one list of messages. */
export interface Coverage {
  /** A block's messages that are in the list, in its order. */
  members(id: number): readonly Message[]
  /** A block with no message in the list has no state here. */
  states: Map<number, BlockState>
  hidden: Set<string>
  /** Pinned or restored: shown in full, and left alone by automatic batches. */
  held: Set<string>
  /** The active blocks, by the key of the message at which each is shown. */
  anchors: Map<string, Block[]>
  exists: Exists
  /** A block looks undone, but the journal does not say so yet. A new message could change that. */
  isProvisional?: boolean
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
  const { blocks, pins, whole } = ledger.decisions
  const { listsByBlock, members } = indexCoverage(conversation, ledger)
  const coverage: Coverage = {
    members,
    states: new Map(),
    hidden: new Set(),
    held: new Set(),
    anchors: new Map(),
    exists,
  }
  const active: number[] = []

  function stateOf(block: Block, lists: readonly (readonly number[])[]): BlockState {
    if (isUndone(block, ledger, exists)) return "undone"
    if (block.restored || whole) return "restored"
    return active.some((newer) => lists.every((ids) => ids.lastIndexOf(newer) >= 0)) ? "replaced" : "active"
  }

  // Newest first, so that any block that could replace this one has been judged already.
  for (const block of [...blocks.values()].reverse()) {
    const lists = listsByBlock.get(block.id)
    if (!lists) continue
    const state = stateOf(block, lists)
    coverage.states.set(block.id, state)
    if (state === "undone" && !block.undone) coverage.isProvisional = true
    if (state === "restored") for (const { key } of members(block.id)) coverage.held.add(key)
    if (state !== "active") continue
    active.push(block.id)
    for (const { key } of members(block.id)) coverage.hidden.add(key)
    const anchor = findAnchor(block, members(block.id), conversation)
    coverage.anchors.set(anchor, [block, ...(coverage.anchors.get(anchor) ?? [])])
  }
  for (const key of pins) {
    coverage.hidden.delete(key)
    coverage.held.add(key)
  }
  return coverage
}

/** Goes by the distinct lists of block ids, which are far fewer than the messages that share them. */
export function indexCoverage(
  conversation: Conversation,
  ledger: Ledger,
): Pick<Coverage, "members"> & { listsByBlock: Map<number, (readonly number[])[]> } {
  const places = new Map<readonly number[], number[]>()
  for (const [place, message] of conversation.entries()) addUnder(places, blocksOver(ledger, message), place)
  const listsByBlock = new Map<number, (readonly number[])[]>()
  for (const ids of places.keys()) for (const id of ids) addUnder(listsByBlock, id, ids)

  const known = new Map<number, Message[]>()
  function members(id: number): Message[] {
    const messages =
      known.get(id) ??
      (listsByBlock.get(id) ?? [])
        .flatMap((ids) => places.get(ids) ?? [])
        .sort((a, b) => a - b)
        .map((place) => conversation[place] as Message)
    known.set(id, messages)
    return messages
  }
  return { listsByBlock, members }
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
  if (block.undone || block.end.some(exists)) return block.undone
  const last = ledger.messages.get(block.end[0] ?? "")?.ref ?? 0
  return !ledger.messages.keys().some((key) => (ledger.messages.get(key)?.ref ?? 0) > last && exists(key))
}

/**
 * Whether the session still has the block's work, in its list or before a compaction. `exists` is of its whole history.
 */
export const stillStands = (block: Block, ledger: Ledger, exists: Exists): boolean =>
  [block.anchor, ...block.end].some(exists) && !isUndone(block, ledger, exists)
