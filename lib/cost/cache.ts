// How a provider's prompt cache behaves: by the user's settings, then by what its counts have shown, then by the
// catalogue's prices, then by the model's family.

import type { Usage } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { type CacheEvidence, NO_EVIDENCE } from "../ledger/cache-evidence.ts"
import { type Cache, familyOf } from "./families.ts"
import { type Model, pricesAt } from "./model.ts"

const MINUTE = 60_000
const HOUR = 60 * MINUTE
const NO_CACHE: Cache = { write: 1, read: 1, breakpoints: false, lifetimeMs: Number.POSITIVE_INFINITY }
/**
 * The commonest cache. It also suits a local model, which pays for a miss in time. Calling a warm cache cold wastes a
 * rewrite, so only a lifetime that is known to be short is taken as short.
 */
const USUAL: Cache = { write: 1, read: 0.1, breakpoints: false, lifetimeMs: 30 * MINUTE }
const LONG_WRITE = 2
const LOOKBACK_BLOCKS = 20
/** With this many misses and no hit, a model that has no price for a cache read has no cache. */
const ENOUGH_MISSES = 3

/** A subscription login zeroes the prices, so the kind of cache has to come from the model. */
function familyCache(model: Model): Cache | undefined {
  const known = familyOf(model)?.cache
  return known && { ...USUAL, ...known }
}

/** `size` is that of the request, whose price may depend on it. */
export function describeCache(model: Model, size: ProviderTokens = 0, evidence = NO_EVIDENCE): Cache {
  const prices = pricesAt(model, size)
  const ratio = (price: number): number | undefined =>
    prices.input > 0 && price > 0 ? price / prices.input : undefined
  const family = familyCache(model)
  const seemsUncached = prices.input > 0 && !prices.cacheRead && !evidence.hits && evidence.misses >= ENOUGH_MISSES
  if (model.cacheMinutes === 0 || (seemsUncached && model.cacheMinutes === undefined)) return NO_CACHE

  const listedWrite = Math.max(1, ratio(prices.cacheWrite) ?? family?.write ?? 1)
  const marked = listedWrite > 1 || (family?.breakpoints ?? false)
  // The catalogue's write price is that of the short lifetime.
  const write = marked && (model.cacheTtlMs ?? 0) >= HOUR ? Math.max(listedWrite, LONG_WRITE) : listedWrite
  const listedLifetime =
    listedWrite >= LONG_WRITE ? HOUR : (family?.lifetimeMs ?? (marked ? 5 * MINUTE : USUAL.lifetimeMs))
  const lifetime = marked ? (model.cacheTtlMs ?? listedLifetime) : listedLifetime
  // A keep-alive that comes after the cache has expired keeps nothing.
  const expected = lifetime + ((model.warmingEveryMs ?? 0) < lifetime ? (model.warmingMs ?? 0) : 0)
  return {
    write,
    read: Math.min(write, ratio(prices.cacheRead) ?? (family ?? USUAL).read),
    breakpoints: marked && evidence.keepsPrefix !== true ? true : evidence.keepsPrefix === false,
    lookbackMarks: family?.lookbackMarks,
    lifetimeMs: model.cacheMinutes === undefined ? correctLifetime(expected, evidence) : model.cacheMinutes * MINUTE,
  }
}

/** A cache that has outlived our figure is of a longer kind, and the next kind up lasts an hour. */
function correctLifetime(expected: number, { outlivedMs, expiredMs }: CacheEvidence): number {
  const longer = outlivedMs > expected + MINUTE ? Math.max(HOUR, 2 * outlivedMs) : expected
  return Math.min(longer, expiredMs ?? longer)
}

/** Whether a breakpoint cache finds an entry that has this many content blocks and later marks after it. */
export const isInReach = ({ lookbackMarks }: Cache, after: { blocks: number; marks: number }): boolean =>
  lookbackMarks === undefined ? after.blocks <= LOOKBACK_BLOCKS : after.marks < lookbackMarks

/** What a request costs, in tokens of plain input. */
export const weighInput = (
  size: ProviderTokens,
  cached: ProviderTokens,
  { read, write }: Pick<Cache, "read" | "write">,
): number => cached * read + (size - cached) * write

/**
 * The share of a request's uncached part that was written to the cache. Chat Completions has no count of writes, but
 * a provider that reads from its cache has written to it too.
 */
export const writtenShare = ({ input, cached = 0, written = 0 }: Usage): number =>
  !written && cached > 0 ? 1 : written / Math.max(1, input - cached)

/** As `weighInput`, where only this share of the uncached part was written to the cache. */
export const weighUsage = (
  size: ProviderTokens,
  cached: ProviderTokens,
  share: number,
  { read, write }: Cache,
): number => weighInput(size, cached, { read, write: 1 + (write - 1) * share })

/** In millionths of a dollar. A model with no price counts as a dollar for a million, so that costs still compare. */
export const inputRate = (model: Model, size: ProviderTokens): number => pricesAt(model, size).input || 1
