import { COMPRESS, changesFiles, isOurs } from "../conversation/calls.ts"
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

  const plain = withoutPlugin(scene, ownFrame)
  const unpaid = costOf(plain.size, plain.cached)

  const written =
    gauge.density * sum(conversation.at(-1)?.calls ?? [], (call) => (call.tool === COMPRESS ? call.inputTokens : 0))
  const savedUsd = ((unpaid - paid) * model.prices.input - written * model.prices.output) / 1e6
  return {
    model: model.name,
    raw: plain.raw,
    induced: plain.induced,
    view: scene.estimate,
    frame: frame.seen === "none" ? undefined : frame.tokens,
    previousCount,
    size: pressure,
    savedTokens: Math.round(plain.size - pressure - written),
    savedUsd: Number(savedUsd.toFixed(7)),
  }
}

/** The same request with no plugin. Steps that only the plugin caused are in neither its size nor its count. */
function withoutPlugin(scene: Scene, ownFrame: number): Record<"raw" | "induced" | "size" | "cached", number> {
  const { conversation, ledger, model, gauge } = scene
  const previous = ledger.requests.at(-1)
  const raw = sum(conversation, ({ tokens }) => tokens)
  const grown = raw - (previous?.raw ?? 0)
  // A list that shrank was compacted or undone, which starts the count again.
  const induced = grown < 0 ? 0 : (previous?.induced ?? 0)

  const calls = conversation.at(-1)?.calls ?? []
  if (calls.length && calls.every(isOurs)) return { raw, induced: induced + Math.max(0, grown), size: 0, cached: 0 }
  // The request before this one was credited in full, so this one only corrects it.
  const refetched = refetchBeforeEdit(scene)?.tokens
  if (refetched) return { raw, induced: induced + refetched, size: gauge.density * (grown - refetched), cached: 0 }

  // The host would have compacted, so no request is credited with more than that.
  const size = Math.min(sizeOf(gauge, raw - induced - ownFrame), model.compactsAt || Number.POSITIVE_INFINITY)
  return { raw, induced, size, cached: Math.max(0, size - gauge.density * Math.max(0, grown)) }
}

/** Models also re-read what is still in view, so a repeat is laid at our door only when an edit had to wait for it. */
function refetchBeforeEdit(scene: Scene): Message | undefined {
  const [before, last] = scene.conversation.slice(-2)
  if (!before?.calls.length || !last?.calls.some(({ tool }) => changesFiles(tool))) return undefined
  return repeatsAmong(before.calls, scene).length > 0 ? before : undefined
}
