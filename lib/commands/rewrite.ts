// Tells the user what a command's change to the view costs, since the provider has to cache the rest of it again.

import type { ProviderTokens } from "../conversation/tokens.ts"
import { cacheFor, coldCause, stillCached } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { formatMoney, formatTokens } from "../text/format.ts"

const cachedPart = (snapshot: Snapshot, now: number): ProviderTokens =>
  Math.min(snapshot.requestTokens, stillCached(snapshot, now))

const uncachedPart = (snapshot: Snapshot, now: number): ProviderTokens =>
  snapshot.requestTokens - cachedPart(snapshot, now)

/** A sentence with a space before it, or nothing where the provider has no cache or nothing has changed. */
export function describeRewrite(before: Snapshot, after: Snapshot, now: number): string {
  const { read, write } = cacheFor(after)
  if (read >= write || before.ledger.decisions === after.ledger.decisions) return ""
  if (coldCause(after, now)) return " The cache is cold, so there is nothing to rewrite."
  const tokens = uncachedPart(after, now) - uncachedPart(before, now)
  if (tokens <= 0) return " That adds nothing to what the next request has to cache."
  const [size, cached] = [after.requestTokens, cachedPart(after, now)]
  const usd = (requestCost(after, size, cached) - requestCost(after, size, cached + tokens)) / 1e6
  const price = after.model.prices.input > 0 ? `, for about ${formatMoney(usd)} once` : ""
  return ` The provider has to cache ${formatTokens(tokens)} tokens anew${price}.`
}
