import type { Status } from "../protocol.ts"
import { bar, formatTokens, plural } from "../text/format.ts"
import { describeMoney, describeShare, describeTokens } from "../text/savings.ts"
import { bold, type Line, span, type Tone } from "./line.ts"

/** Leaves room for a percentage in both hosts' sidebars. */
const CHART_WIDTH = 28
const NEARLY_FULL = 0.8
const LEVELS = "▁▂▃▄▅▆▇█"

/** The latest sizes, on the scale of the bar above: from zero to the limit. */
export function sparkline(sizes: number[], width: number, limit: number): string {
  const shown = sizes.slice(-width)
  const top = Math.max(1, limit, ...shown)
  return shown.map((size) => LEVELS.charAt(Math.round((size / top) * (LEVELS.length - 1)))).join("")
}

function usageTone(fraction: number): Tone {
  if (fraction > 1) return "bad"
  return fraction >= NEARLY_FULL ? "warning" : "accent"
}

function usage({ tokens, limit }: Status): Line[] {
  if (limit === 0) return [[span(`${formatTokens(tokens)} tokens`, "muted")]]
  const fraction = tokens / limit
  return [
    [span(`${formatTokens(tokens)} of ${formatTokens(limit)} limit`, "muted")],
    [span(bar(fraction, CHART_WIDTH), usageTone(fraction)), span(` ${Math.round(fraction * 100)}%`, "muted")],
  ]
}

/** Tokens and money each get their own verdict: a cache rewrite can save the one and lose the other. */
function savings({ savedShare, saved: { tokens, usd }, compactionsAvoided, refetches }: Status): Line[] {
  if (savedShare === undefined) return [[span("Nothing pruned yet", "muted")]]
  const amounts = [describeTokens(tokens), ...(usd ? [describeMoney(usd)] : [])]
  return [
    [bold(`${describeShare(savedShare)} on input`, savedShare < 0 ? "warning" : "good")],
    [span(amounts.join(", "), "muted")],
    ...(compactionsAvoided ? [[span(`${plural(compactionsAvoided, "compaction")} avoided`, "muted")]] : []),
    ...(refetches ? [[span(`Model fetched back ${plural(refetches, "time")}`, "muted")]] : []),
  ]
}

export function sidebarLines(status: Status | undefined): Line[] {
  if (!status) return [[bold("DCP")], [span("No requests yet", "muted")]]
  const { sizes, limit, blocks, stubs, manual, off } = status
  if (off)
    return [
      [bold("DCP"), span(" off", "warning")],
      [span(`${formatTokens(status.tokens)} tokens, not pruned`, "muted")],
    ]
  return [
    [bold("DCP"), ...(manual ? [span(" manual", "warning")] : [])],
    ...savings(status),
    ...usage(status),
    ...(sizes.length > 1 ? [[span(sparkline(sizes, CHART_WIDTH, limit), "accent")]] : []),
    ...(blocks + stubs > 0 ? [[span(`${plural(blocks + stubs, "item")} pruned · /dcp-panel`, "muted")]] : []),
  ]
}
