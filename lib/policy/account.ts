import { COMPRESS, isOurs } from "../conversation/calls.ts"
import { type Message, messageTokens } from "../conversation/message.ts"
import { sum } from "../conversation/tokens.ts"
import type { RequestRecord } from "../ledger/entries.ts"
import { viewTokens } from "../pipeline/view.ts"
import { cacheOf } from "./cache.ts"
import { sizeOf } from "./gauge.ts"
import { cachedTokens, coldReason } from "./rewrite.ts"
import type { Scene } from "./scene.ts"

interface Circumstances {
  now: number
  frame: number
  /** The part of the frame that is our own prompt and tools. */
  ownFrame: number
  previousCount?: number
}

/** A step that only called our tools would not have happened without the plugin. */
const isOurStep = ({ calls }: Message): boolean => calls.length > 0 && calls.every(isOurs)

/** Prices a request as it goes out, and as it would have gone without the plugin. */
export function account(scene: Scene, { now, frame, ownFrame, previousCount }: Circumstances): RequestRecord {
  const { conversation, ledger, model, gauge, pressure } = scene
  const { write, read } = cacheOf(model)
  const cost = (size: number, cached: number): number => cached * read + (size - cached) * write
  const cold = coldReason(scene, now) !== undefined
  const cached = cold ? 0 : cachedTokens(scene, ledger.rewritten)
  const paid = cost(pressure, cold ? 0 : sizeOf(gauge, cached))

  // Without us the host would have compacted, so no request is credited with more than the window.
  const plain = (tokens: number): number => sizeOf(gauge, tokens - ownFrame)
  const excess = (tokens: number): number => Math.max(0, plain(tokens) - (model.compactsAt || Number.POSITIVE_INFINITY))
  const raw = sum(conversation, (message) => (isOurStep(message) ? 0 : messageTokens(message)))
  const last = conversation.at(-1)
  const extra = last !== undefined && isOurStep(last)
  const size = extra ? 0 : plain(raw) - excess(raw)
  const grown = gauge.density * Math.max(0, raw - (ledger.requests.at(-1)?.raw ?? 0))
  const unpaid = cost(size, cold ? 0 : Math.max(0, size - grown))

  const written = gauge.density * sum(last?.calls ?? [], (call) => (call.tool === COMPRESS ? call.inputTokens : 0))
  const savedUsd = ((unpaid - paid) * model.prices.input - written * model.prices.output) / 1e6
  return {
    model: model.name,
    raw,
    view: viewTokens(scene.view),
    frame,
    previousCount,
    size: pressure,
    cost: Math.round(paid),
    plainCost: Math.round(unpaid),
    savedTokens: Math.round(size - pressure - written),
    savedUsd: Number(savedUsd.toFixed(7)),
  }
}
