import { following } from "../conversation/follow.ts"
import { isPrompt, type Message } from "../conversation/message.ts"
import { type EstimatedTokens, estimateTokens, MESSAGE_OVERHEAD, sum } from "../conversation/tokens.ts"
import type { NewBlock, PreparedSummary } from "../ledger/entries.ts"
import { refFor } from "../ledger/ledger.ts"
import { summaryText } from "../pipeline/inject.ts"
import type { Rendering } from "../pipeline/render.ts"
import { blocksIn, type Item, isShown, viewTokens } from "../pipeline/view.ts"
import { carriedFrom } from "./carried/list.ts"
import type { Plan } from "./plan.ts"
import type { Snapshot } from "./snapshot.ts"

const positions = following(() => {
  const known = new Map<Message, number>()
  return { known, add: (message: Message) => void known.set(message, known.size) }
})

/** A message's index in the conversation. */
export const messageIndex = ({ conversation }: Snapshot, message: Message): number =>
  positions(conversation).known.get(message) ?? -1

/**
 * Plans one block in place of `items`, which are messages in view and summaries. `alsoCovers` are messages that
 * other blocks hide already, and that this one is to cover too.
 */
export function planBlock(
  snapshot: Snapshot,
  items: readonly Item[],
  text: Pick<NewBlock, "id" | "origin" | "topic" | "summary" | "shrunken">,
  alsoCovers: readonly Message[] = [],
): Plan {
  const { conversation, ledger, coverage } = snapshot
  const inner = blocksIn(items)
  const direct = [...items.filter(isShown).map(({ message }) => message), ...alsoCovers]
  const members = [...new Set([...direct, ...inner.flatMap(({ id }) => coverage.members(id))])]
  members.sort((a, b) => messageIndex(snapshot, a) - messageIndex(snapshot, b))
  const [first, last] = [members[0], members.at(-1)]
  if (!first || !last) throw new Error("a block must cover something")

  const block: NewBlock = {
    ...text,

    covers: direct.map(({ key }) => key),
    includes: inner.map(({ id }) => id),
    anchor: anchorAmong(snapshot, members, first).key,
    end: [last, conversation[messageIndex(snapshot, last) + 1]].flatMap((message) => message?.key ?? []),
    span: [...new Set([refFor(ledger, first), refFor(ledger, last)])].join("-"),
    covered: sum(direct, ({ tokens }) => tokens) + sum(inner, ({ covered }) => covered),
  }
  return {
    blocks: [block],
    stubs: [],
    freed:
      viewTokens(items) -
      MESSAGE_OVERHEAD -
      (text.origin === "digest" ? 0 : newlyCarried(snapshot, items)) -
      estimateTokens(summaryText({ ...block, notes: inner.flatMap(({ notes = [] }) => notes) })),
  }
}

/** A summary of work on the latest prompt goes after that prompt, or the model would think the work not yet begun. */
function anchorAmong(snapshot: Snapshot, members: readonly Message[], first: Message): Message {
  const prompt = snapshot.conversation.findLast(isPrompt)
  if (!prompt || members.includes(prompt)) return first
  return members.find((message) => messageIndex(snapshot, message) > messageIndex(snapshot, prompt)) ?? first
}

/** What comes back as copies if a summary replaces these items. */
export const newlyCarried = (snapshot: Snapshot, items: readonly Item[]): EstimatedTokens =>
  carriedFrom(
    snapshot,
    items.flatMap((item) => (isShown(item) || item.block?.origin === "digest" ? messagesOf(snapshot, item) : [])),
  )

/** The messages that an item shows or stands for. */
export const messagesOf = ({ coverage }: Pick<Rendering, "coverage">, item: Item): readonly Message[] =>
  isShown(item) ? [item.message] : (item.block && coverage.members(item.block.id)) || []

export const planSummary = (
  snapshot: Snapshot,
  items: readonly Item[],
  { text, origin }: Pick<PreparedSummary, "text" | "origin">,
): Plan =>
  planBlock(snapshot, items, { id: snapshot.ledger.nextBlock, origin, topic: "the session so far", summary: text })
