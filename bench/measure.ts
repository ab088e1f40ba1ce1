// What the requests on the wire cost, by the report's own meter. The cache stays warm.

import { type Model, unknownModel } from "../lib/cost/model.ts"
import { Meter, type Totals } from "../lib/replay/meter.ts"
import type { Piece } from "../lib/replay/prompt-cache.ts"
import { cachePieces } from "../tests/support/real/chat.js"
import type { Rig, WireRequest } from "./host.ts"

/** A token is four characters. A change to the tools or to the system prompt loses the whole cache. */
function piecesOf({ body, messages: [system, ...rest] }: WireRequest): Piece[] {
  const id = JSON.stringify([body.tools, system])
  const pieces: Piece[] = cachePieces(id.length / 4, rest)
  return pieces.map((piece, index) => (index ? piece : { ...piece, id }))
}

const priced = (cacheWrite: number): Model => ({
  ...unknownModel("m"),
  prices: { input: 1, output: 5, cacheRead: 0.1, cacheWrite },
})

/** A write that costs extra is the sign of a cache with breakpoints. */
export const CACHES = { breakpoint: priced(1.25), prefix: priced(1) }

/** The plugin goes by the cache reads that the provider reports, so the scripted one reports a warm cache's. */
export function reportCache({ provider }: Rig): void {
  const meter = new Meter()
  provider.usage = (request) => {
    const { cached = 0 } = request.main ? meter.send(piecesOf(request), { model: CACHES.breakpoint, output: 0 }, 0) : {}
    return { input: request.tokens, cached: Math.min(request.tokens, Math.floor(cached)) }
  }
}

/** A request's output is left out, unless it is a title or a summary, since it is the same with and without the plugin. */
export function bill(requests: readonly WireRequest[], model: Model): Totals {
  const meter = new Meter()
  for (const request of requests) {
    const { main, tokens, output = 0 } = request
    if (main) meter.send(piecesOf(request), { model, output: 0 }, 0)
    else meter.sendUncached(tokens, { model, output })
  }
  return meter.bill
}
