// Splits what the plugin saved into parts that add up to it, by comparing the two runs step by step.
import { noSpending, type Purpose, type Unit } from "./meter.ts"
import type { Trace } from "./play.ts"

/** What was saved by each. A cost is negative. */
export interface Parts {
  /** What was pruned, and so not sent again. */
  smallerRequests: number
  /** Writing the conversation to the cache again after a batch. */
  rewrites: number
  /** The plugin's own calls to a summariser. */
  summaries: number
  /** The extra requests, and what they fetched in each later one. */
  fetchingBack: number
  /** The plugin's instructions and tools, and whatever it adds to the conversation beyond what it takes. */
  ownPrompt: number
  /** The host's compactions: their calls, their rewrites, and the smaller requests of the run that had one later. */
  compactions: number
}

export const noParts = (): Parts => ({
  smallerRequests: 0,
  rewrites: 0,
  summaries: 0,
  fetchingBack: 0,
  ownPrompt: 0,
  compactions: 0,
})

export interface Runs {
  plain: Trace
  pruned: Trace
  /** The steps before which the plugin pruned. */
  batches: readonly number[]
  /** How much of its run's system prompt and tools is the plugin's. */
  promptShare: number
}

export function splitSaving({ plain, pruned, batches, promptShare }: Runs, unit: Unit): Parts {
  const parts = noParts()
  for (const [index, { [unit]: without }] of plain.spent.entries()) {
    const step = index + 1
    const withPlugin = (pruned.spent[index] ?? noSpending())[unit]
    const saved = (purpose: Purpose): number => without[purpose] - withPlugin[purpose]
    const lastCompaction = ({ compactedAt }: Trace): number => compactedAt.findLast((at) => at <= step) ?? 0
    const [inPlain, inPruned] = [lastCompaction(plain), lastCompaction(pruned)]

    /** Where the run that compacted later is the cheaper, that is why. Else the plugin took something, or added it. */
    const causeOf = (gain: number): keyof Parts => {
      if (gain > 0) return inPruned > inPlain ? "compactions" : "smallerRequests"
      return inPlain > inPruned ? "compactions" : "ownPrompt"
    }
    const prompt = withPlugin.frame * promptShare
    const bySize = saved("conversation") + saved("frame") + prompt
    parts.ownPrompt -= prompt
    parts[causeOf(bySize)] += bySize

    const byCache = saved("caching")
    if (byCache < 0 && batches.includes(step)) parts.rewrites += byCache
    else if (inPlain === step || inPruned === step) parts.compactions += byCache
    else parts[causeOf(byCache)] += byCache

    for (const purpose of ["summaries", "fetchingBack", "compactions"] as const) parts[purpose] += saved(purpose)
  }
  return parts
}
