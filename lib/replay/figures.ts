// The figures that a session and the total both have, and how they add up.
import { sum } from "../conversation/tokens.ts"
import { addCounts } from "../text/values.ts"
import { addTotals, noTotals, type Totals } from "./meter.ts"
import { type Harm, noHarm } from "./needs.ts"
import { noParts, type Parts } from "./parts.ts"

export interface Figures {
  steps: number
  /** Those of the steps whose model has a price, which are all that the dollars cover. */
  pricedSteps: number
  /** Those for which the provider gave no count, so that their size and their cache hits are estimates. */
  uncountedSteps: number
  without: Totals
  with: Totals
  /** The input bill with the plugin over that without. Where there is no price, by the cache's weights alone. */
  inputRatio: number
  /** Negative for a loss. */
  savedUsd: number
  /** The same if a provider that never reported a cache hit has a cache after all. Unset if that changes nothing. */
  savedUsdIfCached?: number
  /** They add up to `savedUsd`, and to the tokens of input and output that were saved. */
  savedUsdBy: Parts
  savedTokensBy: Parts
  /** With the plugin, and without it, where only the host's compactions take anything. */
  harm: Harm
  harmWithout: Harm
}

export function compareBills(
  without: Totals,
  withPlugin: Totals,
): Pick<Figures, "without" | "with" | "inputRatio" | "savedUsd" | "savedUsdIfCached"> {
  const measure = without.inputUsd > 0 ? "inputUsd" : "weightedInputTokens"
  const savedUsd = without.usd - withPlugin.usd
  return {
    without,
    with: withPlugin,
    inputRatio: without[measure] ? withPlugin[measure] / without[measure] : 1,
    savedUsd,
    savedUsdIfCached:
      without.unreportedCacheUsd > 0
        ? savedUsd - without.unreportedCacheUsd + withPlugin.unreportedCacheUsd
        : undefined,
  }
}

/** Ratios are of the totals, so that a long session weighs more than a short one. */
export function addUp(all: readonly Figures[]): Figures {
  const bill = (side: "without" | "with"): Totals => all.map((one) => one[side]).reduce(addTotals, noTotals())
  const harm = (side: "harm" | "harmWithout"): Harm => all.map((one) => one[side]).reduce(addCounts, noHarm())
  const parts = (unit: "savedUsdBy" | "savedTokensBy"): Parts =>
    all.map((one) => one[unit]).reduce(addCounts, noParts())
  return {
    steps: sum(all, ({ steps }) => steps),
    pricedSteps: sum(all, ({ pricedSteps }) => pricedSteps),
    uncountedSteps: sum(all, ({ uncountedSteps }) => uncountedSteps),
    ...compareBills(bill("without"), bill("with")),
    savedUsdBy: parts("savedUsdBy"),
    savedTokensBy: parts("savedTokensBy"),
    harm: harm("harm"),
    harmWithout: harm("harmWithout"),
  }
}
