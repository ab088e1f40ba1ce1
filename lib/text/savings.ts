// A saving in words, and a loss as a loss.

import { formatMoney, formatPercent, formatTokens } from "./format.ts"

const savedOrMore = (amount: number, size: string): string => `${size} ${amount < 0 ? "more" : "saved"}`

export const describeTokens = (tokens: number): string =>
  savedOrMore(tokens, `${formatTokens(Math.abs(tokens))} tokens`)

export const describeMoney = (usd: number): string => savedOrMore(usd, formatMoney(Math.abs(usd)))

export const describeShare = (share: number): string =>
  Math.round(share * 100) < 0 ? `${formatPercent(-share)} more spent` : `${formatPercent(Math.abs(share))} saved`
