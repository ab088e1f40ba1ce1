// How a provider's prompt cache behaves, and what it still holds of a view.

import { isStep } from "../conversation/message.ts"
import type { EstimatedTokens, ProviderTokens } from "../conversation/tokens.ts"
import type { Rendering } from "../pipeline/render.ts"
import { isShown, viewTokens } from "../pipeline/view.ts"
import type { Calibration } from "./calibration.ts"
import type { Model } from "./model.ts"

/** How a model's prompt cache behaves. Prices are multiples of plain input. */
export interface Cache {
  write: number
  read: number
  /** The cache holds only what earlier requests marked, so an edit far back loses every message before it too. */
  breakpoints: boolean
  lifetimeMs: number
}

/** A request that is about to go out. */
export interface PendingRequest extends Rendering {
  model: Model
  calibration: Calibration
  viewTokens: EstimatedTokens
  /** The view and the frame together. */
  requestTokens: ProviderTokens
}

/** The commonest ratio. It also suits local and flat-rate models, which pay for a cache miss in time. */
const USUAL_READ = 0.1
const MINUTE = 60_000
/** How many messages back from the end a breakpoint cache still finds an earlier entry. */
export const LOOKBACK = 20

export function describeCache({ name, prices }: Model): Cache {
  const ratio = (price: number, usual: number): number => (prices.input > 0 && price > 0 ? price / prices.input : usual)
  const write = Math.max(1, ratio(prices.cacheWrite, 1))
  const breakpoints = write > 1 || /claude/i.test(name)
  // Calling a warm cache cold wastes a rewrite, so only a lifetime known to be short is taken as short.
  const minutes = write >= 2 ? 60 : breakpoints && !/gpt/i.test(name) ? 5 : 30
  return {
    write,
    read: Math.min(write, ratio(prices.cacheRead, USUAL_READ)),
    breakpoints,
    lifetimeMs: minutes * MINUTE,
  }
}

/** Why nothing is cached, with or without the plugin, if that is so. */
export function coldReason({ conversation, ledger, model }: PendingRequest, now: number): string | undefined {
  const lastRequest = ledger.requests.at(-1)
  const lastStep = conversation.findLast(isStep)
  if (!lastRequest) return "nothing is cached yet"
  if (lastRequest.model !== model.name) return "the model has changed"
  if (conversation.some(({ checkpoint, time }) => checkpoint && time >= (lastStep?.time ?? 0))) {
    return "the session was just compacted"
  }
  return lastStep && now - lastStep.time > describeCache(model).lifetimeMs ? "the cache has expired" : undefined
}

/** How much of the view a warm cache still holds once the messages in `touched` have changed. */
export function cachedTokens(
  { view, ledger, model, coverage, viewTokens: size }: PendingRequest,
  touched: ReadonlySet<string>,
): EstimatedTokens {
  const sent = Math.min(ledger.requests.at(-1)?.view ?? 0, size)
  if (!touched.size) return sent
  const edit = view.findIndex((item) => {
    const members = (!isShown(item) && item.block && coverage.members.get(item.block.id)) || []
    return touched.has(item.message.key) || members.some(({ key }) => touched.has(key))
  })
  if (edit < 0) return sent
  // On the wire a step is one message, and each of its results another.
  const behind = view.slice(edit).reduce((count, item) => count + 1 + (isShown(item) ? item.calls.length : 0), 0)
  if (describeCache(model).breakpoints && behind > LOOKBACK) return 0
  return Math.min(sent, viewTokens(view.slice(0, edit)))
}
