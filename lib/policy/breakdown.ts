// What takes the room in a request.
import { subjectOf } from "../conversation/calls.ts"
import { proseOf } from "../conversation/message.ts"
import { blockRef } from "../conversation/refs.ts"
import { sum } from "../conversation/tokens.ts"
import { refOf } from "../ledger/ledger.ts"
import { callTokens, type Item, isShown, itemTokens } from "../pipeline/view.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { Scene } from "./scene.ts"

export type Category = "frame" | "user" | "assistant" | "tools" | "summaries"

export interface Part {
  category: Category
  ref: string
  what: string
  /** In the provider's tokens. */
  tokens: number
}

export function partsOf({ ledger, gauge }: Scene, item: Item): Part[] {
  const part = (category: Category, ref: string, what: string, estimate: number): Part => ({
    category,
    ref,
    what,
    tokens: estimate * gauge.density,
  })
  if (!isShown(item)) {
    return [part("summaries", item.block ? blockRef(item.block.id) : "", item.block?.topic ?? "note", itemTokens(item))]
  }
  const { message, calls } = item
  const ref = (index?: number): string => (ledger.messages.has(message.key) ? refOf(ledger, message, index) : "new")
  const own = itemTokens(item) - sum(calls, callTokens)
  return [
    part(message.checkpoint ? "summaries" : message.role, ref(), oneLine(proseOf(message), 60) || "reasoning", own),
    ...calls.map((view, index) => part("tools", ref(index), subjectOf(view.call), callTokens(view))),
  ]
}

export const largest = (parts: readonly Part[], count: number): Part[] =>
  parts
    .filter(({ ref }) => ref)
    .toSorted((a, b) => b.tokens - a.tokens)
    .slice(0, count)

export const describePart = ({ ref, what, tokens }: Part): string => `${ref} ${what} (${formatTokens(tokens)})`

/** Tells the user why the request stays over the limit. */
export function floorReport(scene: Scene): string {
  const { view, gauge, limits } = scene
  const frame: Part = { category: "frame", ref: "the", what: "system prompt and tools", tokens: gauge.frame }
  const heavy = largest([frame, ...view.flatMap((item) => partsOf(scene, item))], 3)
  return (
    `pruning cannot bring this session under its limit of ${formatTokens(limits.max)} tokens. ` +
    `The room goes to ${heavy.map(describePart).join(", ")}. Raise compress.maxContextLimit, or protect less.`
  )
}
