// What takes the room in a request.

import type { Call } from "../conversation/call.ts"
import { messageProse } from "../conversation/message.ts"
import { blockRef } from "../conversation/refs.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { refFor } from "../ledger/ledger.ts"
import { placeRef } from "../ledger/places.ts"
import { callTokens, type Item, isShown, itemTokens } from "../pipeline/view.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import { titleOf } from "./briefs/shapes.ts"
import { describeForUser } from "./explain.ts"
import type { Snapshot } from "./snapshot.ts"

export type Category = "frame" | "user" | "assistant" | "tools" | "summaries"

export interface Part {
  category: Category
  ref: string
  what: string
  tokens: ProviderTokens
  item?: Item
  call?: Call
}

export function splitIntoParts({ ledger, calibration, workspace }: Snapshot, item: Item): Part[] {
  const part = (category: Category, ref: string, what: string, estimate: EstimatedTokens): Part => ({
    category,
    ref,
    what,
    tokens: toProviderTokens(calibration, estimate),
    item,
  })
  if (!isShown(item)) {
    const { piece } = item
    if (piece) {
      const what = piece.line?.text ?? `a copy of ${piece.passage.title ?? `"${titleOf(piece.passage.text)}"`}`
      return [
        part(
          piece.passage.author === "user" ? "user" : "tools",
          placeRef(ledger, piece),
          oneLine(what, 160),
          itemTokens(item),
        ),
      ]
    }
    return [part("summaries", item.block ? blockRef(item.block.id) : "", item.block?.topic ?? "note", itemTokens(item))]
  }
  const { message, calls } = item
  const ref = (index?: number): string => (ledger.messages.has(message.key) ? refFor(ledger, message, index) : "new")
  const own = itemTokens(item) - sum(calls, callTokens)
  return [
    part(
      message.checkpoint ? "summaries" : message.role,
      ref(),
      oneLine(messageProse(message), 60) || "the model's reasoning",
      own,
    ),
    ...calls.map((view, index) => ({
      ...part("tools", ref(index), describeForUser(view.call, workspace), callTokens(view)),
      call: view.call,
    })),
  ]
}

export const largest = (parts: readonly Part[], count: number): Part[] =>
  parts
    .filter(({ ref }) => ref)
    .toSorted((a, b) => b.tokens - a.tokens)
    .slice(0, count)

export const describePart = ({ ref, what, tokens }: Part): string => `${ref} ${what} (${formatTokens(tokens)})`

/** Tells the user why the request stays over the limit. */
export function floorReport(snapshot: Snapshot): string {
  const { view, calibration, limits } = snapshot
  const frame: Part = { category: "frame", ref: "the", what: "system prompt and tools", tokens: calibration.frame }
  const heavy = largest([frame, ...view.flatMap((item) => splitIntoParts(snapshot, item))], 3)
  return (
    `pruning cannot bring this session under its limit of ${formatTokens(limits.max)} tokens. ` +
    `The room goes to ${heavy.map(describePart).join(", ")}. Raise compress.maxContextLimit, or protect less.`
  )
}
