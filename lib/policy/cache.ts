import type { Model } from "./model.ts"

/** How a model's prompt cache behaves. Prices are multiples of plain input. */
export interface Cache {
  write: number
  read: number
  /** The cache holds only what earlier requests marked, so an edit far back loses every message before it too. */
  breakpoints: boolean
  lifetimeMs: number
}

/** The commonest ratio. It also suits local and flat-rate models, which pay for a cache miss in time. */
const USUAL_READ = 0.1
const MINUTE = 60_000
/** How many messages back from the end a breakpoint cache still finds an earlier entry. */
export const LOOKBACK = 20

export function cacheOf({ name, prices }: Model): Cache {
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
