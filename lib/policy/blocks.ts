import { isPrompt, type Message } from "../conversation/message.ts"
import { MESSAGE_OVERHEAD, sum, tokensOf } from "../conversation/tokens.ts"
import type { NewBlock } from "../ledger/entries.ts"
import { refOf } from "../ledger/ledger.ts"
import { summaryText } from "../pipeline/inject.ts"
import { blocksIn, type Item, isShown, viewTokens } from "../pipeline/view.ts"
import type { Plan } from "./plan.ts"
import type { Scene } from "./scene.ts"

const positions = new WeakMap<readonly Message[], Map<Message, number>>()

/** A message's index in the conversation. */
export function positionOf({ conversation }: Scene, message: Message): number {
  const known = positions.get(conversation) ?? new Map(conversation.map((one, index) => [one, index]))
  positions.set(conversation, known)
  return known.get(message) ?? -1
}

/**
 * Plans one block in place of `items`, which are messages in view and summaries. `alsoCovers` are messages that
 * other blocks hide already, and that this one is to cover too.
 */
export function planBlock(
  scene: Scene,
  items: readonly Item[],
  text: Pick<NewBlock, "id" | "origin" | "topic" | "summary">,
  alsoCovers: readonly Message[] = [],
): Plan {
  const { conversation, ledger, coverage } = scene
  const inner = blocksIn(items)
  const direct = [...items.filter(isShown).map(({ message }) => message), ...alsoCovers]
  const members = [...new Set([...direct, ...inner.flatMap(({ id }) => coverage.members.get(id) ?? [])])]
  members.sort((a, b) => positionOf(scene, a) - positionOf(scene, b))
  const [first, last] = [members[0], members.at(-1)]
  if (!first || !last) throw new Error("a block must cover something")

  const block: NewBlock = {
    ...text,
    verbatim: verbatimOf(scene, items),
    covers: direct.map(({ key }) => key),
    includes: inner.map(({ id }) => id),
    anchor: anchorAmong(scene, members, first).key,
    end: [last, conversation[positionOf(scene, last) + 1]].flatMap((message) => message?.key ?? []),
    span: [...new Set([refOf(ledger, first), refOf(ledger, last)])].join("-"),
    covered: sum(direct, ({ tokens }) => tokens) + sum(inner, ({ covered }) => covered),
  }
  return { blocks: [block], stubs: [], freed: viewTokens(items) - MESSAGE_OVERHEAD - tokensOf(summaryText(block)) }
}

/** Work done on the latest prompt is told after that prompt, or the model would take it as not yet begun. */
function anchorAmong(scene: Scene, members: readonly Message[], first: Message): Message {
  const prompt = scene.conversation.findLast(isPrompt)
  if (!prompt || members.includes(prompt)) return first
  return members.find((message) => positionOf(scene, message) > positionOf(scene, prompt)) ?? first
}

/** The `<protect>` spans that a block in place of `items` has to carry. */
export function verbatimOf({ config }: Scene, items: readonly Item[]): string[] {
  const spans = items.flatMap((item) => {
    if (!isShown(item)) return item.block?.verbatim ?? []
    return config.compress.protectTags ? protectedSpans(item.message) : []
  })
  return [...new Set(spans)]
}

const [OPEN, CLOSE] = ["<protect>", "</protect>"]

/** Not in tool results, or any file or web page could plant text that outlives every summary. */
function protectedSpans({ texts }: Message): string[] {
  const spans: string[] = []
  for (const text of texts) {
    for (let open = text.indexOf(OPEN); open >= 0; ) {
      const close = text.indexOf(CLOSE, open)
      if (close < 0) break
      spans.push(text.slice(open + OPEN.length, close))
      open = text.indexOf(OPEN, close)
    }
  }
  return spans.filter((span) => span.trim())
}
