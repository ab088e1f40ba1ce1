import type { Status } from "../protocol.ts"
import { bar, formatMoney, formatTokens, plural } from "../text/format.ts"
import { bold, type Line, span, type Tone } from "./line.ts"

/** Leaves room for a percentage in both hosts' sidebars. */
const CHART_WIDTH = 28
const NEARLY_FULL = 0.8
const LEVELS = "▁▂▃▄▅▆▇█"

/** The latest sizes, scaled from zero so that a drop is drawn in proportion. */
export function sparkline(sizes: number[], width: number): string {
  const shown = sizes.slice(-width)
  const peak = Math.max(1, ...shown)
  return shown.map((size) => LEVELS.charAt(Math.round((size / peak) * (LEVELS.length - 1)))).join("")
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
function savings({ tokens, usd }: Status["saved"]): Line {
  const verdict = (amount: number, size: string): Line => {
    if (amount < 0) return [span(`${size} lost`, "bad")]
    return [span(`${size} saved`, amount > 0 ? "good" : "muted")]
  }
  const inTokens = verdict(tokens, `${formatTokens(Math.abs(tokens))} tokens`)
  return usd === 0 ? inTokens : [...inTokens, span(", ", "muted"), ...verdict(usd, formatMoney(Math.abs(usd)))]
}

export function sidebarLines(status: Status | undefined): Line[] {
  if (!status) return [[bold("DCP")], [span("No requests yet", "muted")]]
  const { sizes, saved, blocks, manual } = status
  return [
    [bold("DCP"), ...(manual ? [span(" manual", "warning")] : [])],
    ...usage(status),
    ...(sizes.length > 1 ? [[span(sparkline(sizes, CHART_WIDTH), "accent")]] : []),
    savings(saved),
    ...(blocks > 0 ? [[span(`${plural(blocks, "block")} · /dcp-panel`, "muted")]] : []),
  ]
}
