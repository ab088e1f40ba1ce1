// Where a saving or a loss came from, in words.
import { sum } from "../conversation/tokens.ts"
import { addUp, type Figures } from "../replay/figures.ts"
import type { Parts } from "../replay/parts.ts"
import { formatPercent, formatTokens, plural } from "../text/format.ts"
import type { SessionReport } from "./report.ts"
import { measure, withSubagents } from "./wording.ts"

const PART_NAMES: Record<keyof Parts, string> = {
  smallerRequests: "Smaller requests",
  rewrites: "Caching the conversation again after pruning",
  summaries: "The plugin's summaries",
  fetchingBack: "Fetching things again",
  ownPrompt: "The plugin's own prompt",
  compactions: "Compactions moved or spared",
}

/** As a share of the largest cost. */
const WORTH_NAMING = 0.2

/** The greatest saving first, and the greatest cost last. */
export function partsOf(figures: Figures): { part: keyof Parts; name: string; saved: number }[] {
  const { parts } = measure(figures)
  return (Object.keys(PART_NAMES) as (keyof Parts)[])
    .map((part) => ({ part, name: PART_NAMES[part], saved: parts[part] }))
    .sort((a, b) => b.saved - a.saved)
}

/** What ended the time that the last batch had to pay for itself. */
function afterLastBatch({ batches, compactedAt, context }: SessionReport): string {
  const last = batches.at(-1)?.step ?? 0
  const compaction = compactedAt.with.find((step) => step >= last)
  const steps = plural((compaction ?? context.with.length) - last, "step")
  return ` ${compaction ? "opencode compacted" : "The session ended"} ${steps} after the last batch.`
}

function compactionCounts(sessions: readonly SessionReport[], { without, with: pruned }: Figures): string {
  const times = (run: "without" | "with"): string =>
    plural(
      sum(sessions, ({ compactedAt }) => compactedAt[run].length),
      "time",
    )
  const growth = pruned.inputTokens / without.inputTokens - 1
  const larger = growth > 0 ? `, so with the plugin they were ${formatPercent(growth, 1)} larger in all` : ""
  return ` opencode compacted ${times("without")} without the plugin and ${times("with")} with it. A compaction makes later requests small${larger}.`
}

/** Names the parts that made these sessions dearer with the plugin than without, the largest first. */
export function whyLost(...sessions: SessionReport[]): string {
  const [figures, all] = [addUp(sessions), sessions.flatMap(withSubagents)]
  const parts = partsOf(figures).reverse()
  const costs = parts.filter(({ saved }) => saved <= (parts[0]?.saved ?? 0) * WORTH_NAMING)
  const [largest, ...others] = costs.map(
    ({ name, saved }) => `${measure(figures).format(-saved)} for ${name.toLowerCase()}`,
  )
  const list = `The largest cost was ${largest}${others.length ? `; then ${others.join(", and ")}` : ""}.`
  if (costs.some(({ part }) => part === "compactions")) return list + compactionCounts(all, figures)
  const pruned = all.find(({ batches }) => batches.length)
  if (pruned && costs[0]?.part === "rewrites") return list + afterLastBatch(pruned)
  return `${list} The plugin's instructions add ${formatTokens(all[0]?.overhead.promptTokens ?? 0)} tokens to every request.`
}
