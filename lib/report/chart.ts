// A session's context at each step, with and without the plugin, as SVG that fills whatever width it is given.
import { formatTokens } from "../text/format.ts"
import { html, Markup } from "./markup.ts"

export interface ChartData {
  without: readonly number[]
  with: readonly number[]
  /** At each step, or 0. */
  upperLimit: readonly number[]
  /** Steps to mark, counting from 1. */
  batches: readonly number[]
  refetches: readonly number[]
  /** The steps before which the host compacted, in each run. */
  compactions: { without: readonly number[]; with: readonly number[] }
}

const CHART_HEIGHT = 220
const PLOT = { top: 18, height: 180 }
const MOST_TICKS = 5
/** A limit further above the largest request has played no part, and would only flatten the lines. */
const FARTHEST_LIMIT = 2

export const CHART_STYLE = new Markup(`
:root { --page: #fff; --text: #1f2328; --muted: #59636e; --rule: #d8dee4; --without: #818b98; --with: #0969da; --batch: #1a7f37; --harm: #cf222e }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --text: #e6edf3; --muted: #9198a1; --rule: #30363d; --without: #9198a1; --with: #58a6ff; --batch: #3fb950; --harm: #ff7b72 }
}
.chart, .chart svg { overflow: visible }
.chart text { font: 11px system-ui, sans-serif; fill: var(--muted); stroke: var(--page); stroke-width: 3px; paint-order: stroke }
.chart line { stroke: var(--rule) }
.chart polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; stroke-linecap: round; vector-effect: non-scaling-stroke }
.chart polyline.limit { stroke: var(--muted); stroke-width: 1; stroke-dasharray: 4 4 }
.chart .batch { stroke: currentColor; stroke-width: 2 }
.chart .compaction { fill: var(--page); stroke: currentColor; stroke-width: 2 }
.chart circle { fill: currentColor }
.without { color: var(--without) } .with { color: var(--with) } .batch { color: var(--batch) } .harm { color: var(--harm) }
`)

const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 1)

/** Round values from zero to `max` or just past it. */
function ticks(max: number): number[] {
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(max / MOST_TICKS)))
  const step = magnitude * ([1, 2, 5].find((factor) => max / (factor * magnitude) <= MOST_TICKS) ?? 10)
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step)
}

export function contextChart({ upperLimit, batches, refetches, compactions, ...series }: ChartData): Markup {
  const steps = Math.max(series.without.length, series.with.length)
  const peak = largest([...series.without, ...series.with])
  const limits = upperLimit.flatMap((tokens, index) =>
    tokens > 0 && tokens <= peak * FARTHEST_LIMIT ? { step: index + 1, tokens } : [],
  )
  const levels = ticks(largest([peak, ...limits.map(({ tokens }) => tokens)]))
  const bottom = PLOT.top + PLOT.height
  const across = (step: number): string => ((step / steps) * 100).toFixed(2)
  const y = (tokens = 0): string => (bottom - (tokens / (levels.at(-1) ?? 1)) * PLOT.height).toFixed(1)

  const line = (side: keyof typeof series): Markup => {
    const points = series[side].map((tokens, index) => `${across(index + 1)},${y(tokens)}`)
    return html`<polyline class="${side}" points="${points.join(" ")}"/>`
  }
  /** A diamond on the request that was the last before it. */
  const compacted = (side: keyof typeof series): Markup[] =>
    compactions[side].map(
      (step) =>
        html`<svg x="${across(step - 1)}%" y="${y(series[side][step - 2])}"><path class="compaction ${side}" d="M0-6 6 0 0 6-6 0z"/></svg>`,
    )
  const stepLabel = (step: number): Markup =>
    html`<text x="${across(step)}%" y="${bottom + 16}" text-anchor="${step ? "end" : "start"}">${step || "step"}</text>`

  // Only the lines are in a stretched box, so that text and dots keep their shape.
  return html`<svg class="chart" width="100%" height="${CHART_HEIGHT}" role="img" aria-label="Tokens in each request">
${levels.map((tokens) => html`<line x2="100%" y1="${y(tokens)}" y2="${y(tokens)}"/>`)}
<svg width="100%" height="${CHART_HEIGHT}" viewBox="0 0 100 ${CHART_HEIGHT}" preserveAspectRatio="none">
<polyline class="limit" points="${limits.map(({ step, tokens }) => `${across(step)},${y(tokens)}`).join(" ")}"/>
${line("without")}
${line("with")}
</svg>
${batches.map((step) => html`<line class="batch" x1="${across(step)}%" x2="${across(step)}%" y1="${bottom - 8}" y2="${bottom}"/>`)}
${compacted("without")}${compacted("with")}
${refetches.map((step) => html`<circle class="harm" cx="${across(step)}%" cy="${y(series.with[step - 1])}" r="3.5"/>`)}
${levels.slice(1).map((tokens) => html`<text y="${y(tokens)}" dy="-4">${tokens / 1000}K${tokens === levels.at(-1) ? " tokens" : ""}</text>`)}
${limits.slice(-1).map(({ step, tokens }) => html`<text class="limit" x="${across(step)}%" y="${y(tokens)}" dy="-5" text-anchor="end">upper limit, ${formatTokens(tokens)}</text>`)}
${ticks(steps)
  .filter((step) => step <= steps)
  .map(stepLabel)}
</svg>`
}
