// A saving in words, and a loss as a loss.

import { formatMoney, formatPercent, formatTokens } from "./format.ts"

export const UNREPORTED_CACHE =
  "The provider has never reported a cache hit. To settle it, set provider.cacheMinutes: " +
  "0 if it has no cache, or else the minutes that its cache lasts."

const savedOrMore = (amount: number, size: string): string => `${size} ${amount < 0 ? "more" : "saved"}`

export const describeTokens = (tokens: number): string =>
  savedOrMore(tokens, `${formatTokens(Math.abs(tokens))} tokens`)

export const describeMoney = (usd: number): string => savedOrMore(usd, formatMoney(Math.abs(usd)))

export const describeShare = (share: number): string =>
  Math.round(share * 100) < 0 ? `${formatPercent(-share)} more spent` : `${formatPercent(Math.abs(share))} saved`

/** As a range where the provider may have a cache that it does not report. Undefined if there is no share yet. */
export function describeSavedShare(savings: {
  savedShare?: number
  ifCached?: { share: number }
  estimated?: boolean
}): string | undefined {
  const { savedShare, ifCached, estimated } = savings
  if (savedShare === undefined) return undefined
  return ifCached
    ? `between ${describeShare(ifCached.share)} and ${describeShare(savedShare)}`
    : `${estimated ? "about " : ""}${describeShare(savedShare)}`
}
