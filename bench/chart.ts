// An SVG file with the report's chart for each session.
import { CHART_HEIGHT, CHART_STYLE, contextChart } from "../lib/replay/chart.ts"
import { html, type Markup } from "../lib/replay/markup.ts"
import { clip } from "../lib/text/clip.ts"
import { type Pair, ratio } from "./table.ts"

const WIDTH = 640
const MARGIN = 24
const HEADER_HEIGHT = 64
const PANEL_HEIGHT = CHART_HEIGHT + 48
const TITLE_LENGTH = 60

const panel = (pair: Pair, index: number): Markup =>
  html`<svg x="${MARGIN}" y="${HEADER_HEIGHT + index * PANEL_HEIGHT}" width="${WIDTH - 2 * MARGIN}" overflow="visible">
<text y="16" font-weight="bold">${clip(pair.name, TITLE_LENGTH)}</text>
<text x="100%" y="16" text-anchor="end">bill × ${ratio([pair], "breakpoint").toFixed(2)}</text>
<g transform="translate(0 24)">${contextChart({ without: pair.without.sizes, with: pair.with.sizes })}</g>
</svg>\n`

export const chart = (pairs: readonly Pair[]): string =>
  html`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEADER_HEIGHT + pairs.length * PANEL_HEIGHT}">
<style>${CHART_STYLE} :root { background: var(--page); color: var(--text); fill: currentColor; font: 13px sans-serif }</style>
<text x="${MARGIN}" y="28" font-size="16" font-weight="bold">Context size per request, in tokens</text>
<text x="${MARGIN}" y="48" class="without" fill="currentColor">━ without the plugin</text>
<text x="${MARGIN + 170}" y="48" class="with" fill="currentColor">━ with the plugin</text>
${pairs.map(panel)}</svg>
`.source
