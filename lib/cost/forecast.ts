// What the provider's cache still holds of the next request.

import { type Conversation, isStep, type Message } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import type { Forecast } from "../ledger/entries.ts"
import { blocksOver, NO_BLOCKS } from "../ledger/ledger.ts"
import type { Rendering } from "../pipeline/render.ts"
import { type Item, isShown, viewTokens } from "../pipeline/view.ts"
import { describeCache, isInReach } from "./cache.ts"
import { type Calibration, requestSize } from "./calibration.ts"
import type { Cache } from "./families.ts"
import type { Model } from "./model.ts"

/** A request that is about to go out. */
export interface PendingRequest extends Rendering {
  model: Model
  calibration: Calibration
  viewTokens: EstimatedTokens
  /** The view and the frame together. */
  requestTokens: ProviderTokens
}

export const cacheFor = ({ model, ledger, requestTokens }: PendingRequest, size = requestTokens): Cache =>
  describeCache(model, size, ledger.cacheEvidence.get(model.name))

export const latestCheckpoint = (conversation: Conversation): string | undefined =>
  conversation.findLast(({ checkpoint }) => checkpoint)?.key

/** A cache's lifetime counts from the start of the last request, which is when its step was created. */
export const idleMs = ({ conversation }: PendingRequest, now: number): number =>
  Math.max(0, now - (conversation.findLast(isStep)?.time ?? now))

/** Why nothing is cached, with or without the plugin, if that is so. */
export function coldCause(request: PendingRequest, now: number): Forecast["cold"] {
  const last = request.ledger.requests.at(-1)
  if (!last) return "first"
  if (last.model !== request.model.name) return "model"
  if (last.forecast && last.forecast.checkpoint !== latestCheckpoint(request.conversation)) return "compaction"
  if (request.ledger.frameChangedBy === "host") return "tools"
  return idleMs(request, now) > cacheFor(request).lifetimeMs ? "expired" : undefined
}

/** What the cache holds of the whole request, frame included. */
export function stillCached(request: PendingRequest, now: number): ProviderTokens {
  const { calibration, ledger } = request
  if (ledger.frameChangedBy || coldCause(request, now)) return 0
  return requestSize(calibration, cachedTokens(request, ledger.rewritten).cached)
}

/** As Anthropic counts them: parallel calls are one block, and so are their results. */
export function contentBlocks(item: Item): number {
  if (!isShown(item)) return 1
  const { message, texts, calls, withoutMedia, withoutReasoning } = item
  const reasoning = message.reasoningTokens > 0 && !withoutReasoning ? 1 : 0
  return reasoning + texts.filter(Boolean).length + (withoutMedia ? 0 : message.media.length) + (calls.length ? 2 : 0)
}

/** The index of the first item that a change to these messages alters, or -1. */
export function firstChange({ view, ledger }: Rendering, touched: ReadonlySet<string>): number {
  if (!touched.size) return -1
  // A block that was made or restored changes the view at each of its messages, not only at the one that was noted.
  const lists = new Set([...touched].map((key) => ledger.decisions.allBlockIds.get(key) ?? NO_BLOCKS))
  const blocks = new Set([...lists].flat())
  const isChanged = (message: Message): boolean =>
    touched.has(message.key) || blocksOver(ledger, message).some((id) => blocks.has(id))
  return view.findIndex(({ message }) => isChanged(message))
}

interface CachedPart {
  /** What a warm cache holds of the view, and how much of it is as it was. */
  cached: EstimatedTokens
  unchanged: EstimatedTokens
  /** The first change lies further back than a breakpoint cache looks. */
  farChange?: boolean
}

/** Once the messages in `touched` have changed. */
export function cachedTokens(request: PendingRequest, touched: ReadonlySet<string>): CachedPart {
  const { view, ledger } = request
  const sent = Math.min(ledger.requests.at(-1)?.view ?? 0, request.viewTokens)
  const change = firstChange(request, touched)
  if (change < 0) return { cached: sent, unchanged: sent }
  const unchanged = Math.min(sent, viewTokens(view.slice(0, change)))
  // Only the end of an earlier request was marked, and each ended just before a step.
  const mark = Math.max(
    0,
    view.slice(0, change + 1).findLastIndex(({ message }) => isStep(message)),
  )
  const after = view.slice(mark)
  const marks = after.filter((item) => isShown(item) && isStep(item.message)).length
  const cache = cacheFor(request)
  const farChange = !isInReach(cache, { blocks: sum(after, contentBlocks), marks })
  if (!cache.breakpoints) return { cached: unchanged, unchanged, farChange }
  return { cached: farChange ? 0 : Math.min(sent, viewTokens(view.slice(0, mark))), unchanged, farChange }
}
