import { COMPRESS, isOurs } from "../conversation/calls.ts"
import type { Message } from "../conversation/message.ts"
import { sum } from "../conversation/tokens.ts"
import type { RequestRecord } from "../ledger/entries.ts"
import { cacheOf } from "./cache.ts"
import { type Frame, sizeOf } from "./gauge.ts"
import { cachedTokens, coldReason } from "./rewrite.ts"
import type { Scene } from "./scene.ts"
import { repeatsAmong } from "./working-set.ts"

interface Circumstances {
  now: number
  frame: Frame
  /** The part of the frame that is our own prompt and tools. */
  ownFrame: number
  previousCount?: number
}

/** Prices a request as it goes out, and as it would have gone without the plugin. */
export function account(scene: Scene, { now, frame, ownFrame, previousCount }: Circumstances): RequestRecord {
  const { conversation, ledger, model, gauge, pressure } = scene
  const { write, read } = cacheOf(model)
  const cold = coldReason(scene, now) !== undefined
  const costOf = (size: number, cached: number): number =>
    cold ? size * write : cached * read + (size - cached) * write
  const paid = costOf(pressure, sizeOf(gauge, cachedTokens(scene, ledger.rewritten)))

  const previous = ledger.requests.at(-1)
  const raw = sum(conversation, ({ tokens }) => tokens)
  const grown = raw - (previous?.raw ?? 0)
  const last = conversation.at(-1)
  const extra = last !== undefined && isInduced(scene, last)
  // A list that shrank was compacted or undone, which starts the count again.
  const induced = grown < 0 ? 0 : (previous?.induced ?? 0) + (extra ? grown : 0)
  // Without us the host would have compacted, so no request is credited with more than that.
  const size = extra
    ? 0
    : Math.min(sizeOf(gauge, raw - induced - ownFrame), model.compactsAt || Number.POSITIVE_INFINITY)
  const unpaid = costOf(size, Math.max(0, size - gauge.density * Math.max(0, grown)))

  const written = gauge.density * sum(last?.calls ?? [], (call) => (call.tool === COMPRESS ? call.inputTokens : 0))
  const savedUsd = ((unpaid - paid) * model.prices.input - written * model.prices.output) / 1e6
  return {
    model: model.name,
    raw,
    induced,
    view: scene.estimate,
    frame: frame.seen === "none" ? undefined : frame.tokens,
    previousCount,
    size: pressure,
    savedTokens: Math.round(size - pressure - written),
    savedUsd: Number(savedUsd.toFixed(7)),
  }
}

/** A step that would not have happened without the plugin: it called our tools, or fetched again what we took away. */
function isInduced(scene: Scene, { calls }: Message): boolean {
  const others = calls.filter((call) => !isOurs(call))
  return calls.length > 0 && repeatsAmong(others, scene).length === others.length
}
