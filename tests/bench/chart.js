// Context size per request, with and without the plugin, as an SVG with one panel for each session.
import { totals } from "./report.js"

const PANEL = { width: 480, height: 260 }
const PLOT = { left: 56, top: 40, width: 400, height: 170 }
const HEADER_HEIGHT = 64
const TITLE_LENGTH = 36
const SERIES = [
  { side: "without", label: "without the plugin", colour: "#8c959f" },
  { side: "with", label: "with the plugin", colour: "#0969da" },
]

const escaped = (value) => value.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)
const text = (x, y, content, more = "") => `<text x="${x}" y="${y}" ${more}>${escaped(content)}</text>`

/** Round values from zero to `max` or just past it. */
function ticks(max) {
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(max / 5)))
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => max / size <= 5)
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step)
}

function panel(comparison) {
  const runs = SERIES.map(({ side }) => comparison[side].sizes)
  const requests = Math.max(...runs.map((sizes) => sizes.length))
  const levels = ticks(Math.max(...runs.flat()))
  const x = (request) => (PLOT.left + (request / requests) * PLOT.width).toFixed(1)
  const y = (tokens) => (PLOT.top + (1 - tokens / levels.at(-1)) * PLOT.height).toFixed(1)
  const bottom = PLOT.top + PLOT.height
  const { name } = comparison
  return [
    text(PLOT.left, 24, name.length > TITLE_LENGTH ? `${name.slice(0, TITLE_LENGTH)}…` : name, 'font-weight="bold"'),
    text(x(requests), 24, `bill × ${totals([comparison]).breakpoint.toFixed(2)}`, 'text-anchor="end"'),
    ...levels.flatMap((tokens) => [
      `<path d="M${PLOT.left} ${y(tokens)}h${PLOT.width}" stroke="#e1e4e8"/>`,
      text(PLOT.left - 8, y(tokens), tokens ? `${tokens / 1000}K` : "0", 'text-anchor="end" dy="4"'),
    ]),
    ...ticks(requests)
      .filter((request) => request <= requests)
      .map((request) => text(x(request), bottom + 18, `${request}`, 'text-anchor="middle"')),
    text(x(requests / 2), bottom + 36, "request", 'text-anchor="middle"'),
    ...SERIES.map(({ side, colour }) => {
      const points = comparison[side].sizes.map((tokens, index) => `${x(index + 1)},${y(tokens)}`)
      return `<polyline points="${points.join(" ")}" fill="none" stroke="${colour}" stroke-width="2"/>`
    }),
  ].join("\n")
}

function legendEntry({ label, colour }, index) {
  const left = PLOT.left + index * 170
  return `<path d="M${left} 48h24" stroke="${colour}" stroke-width="2"/>${text(left + 32, 52, label)}`
}

export function chart(comparisons) {
  const columns = Math.min(comparisons.length, 2)
  const width = columns * PANEL.width
  const height = HEADER_HEIGHT + Math.ceil(comparisons.length / columns) * PANEL.height
  const place = (index) =>
    `${(index % columns) * PANEL.width} ${HEADER_HEIGHT + Math.floor(index / columns) * PANEL.height}`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#24292f">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(PLOT.left, 28, "Context size per request, in tokens", 'font-size="16" font-weight="bold"'),
    ...SERIES.map(legendEntry),
    ...comparisons.map((comparison, index) => `<g transform="translate(${place(index)})">\n${panel(comparison)}\n</g>`),
    "</svg>\n",
  ].join("\n")
}
