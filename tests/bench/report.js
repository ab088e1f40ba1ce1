// The table of a benchmark. A comparison is `{ name, without, with }`: the figures of a session's two replays.
import { sum } from "./billing.js"

const LEGEND = `Ratios are to no plugin; lower is better.
  breakpoint, prefix  the input bill under an Anthropic-style cache, and under an OpenAI-style one
  tokens, peak        the size of all requests together, and of the largest
  blind edits         edits whose quoted lines had left the view and were fetched again, at a cost that is included
  invalid             requests that a strict provider would refuse
The model is scripted: this measures cost and what stays in view, not whether a task is solved.`

/** Ratios of the totals, so that a long session weighs more than a short one. */
export function totals(comparisons) {
  const total = (side, key) => sum(comparisons.map((comparison) => comparison[side][key]))
  return Object.fromEntries([
    ...["breakpoint", "prefix", "tokens", "peak"].map((key) => [key, total("with", key) / total("without", key)]),
    ...["edits", "blind", "invalid"].map((key) => [key, total("with", key)]),
  ])
}

/** The first column is set to the left, the others to the right. */
export function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  const align = (cell, column) => (column ? cell.padStart(widths[column]) : cell.padEnd(widths[column]))
  return rows.map((row) => row.map(align).join("  ").trimEnd()).join("\n")
}

function rowOf(name, comparisons) {
  const { breakpoint, prefix, tokens, peak, edits, blind, invalid } = totals(comparisons)
  return [
    name,
    ...[breakpoint, prefix, tokens, peak].map((ratio) => ratio.toFixed(3)),
    `${blind} of ${edits}`,
    `${invalid}`,
  ]
}

export function report(comparisons) {
  const rows = [
    ["session", "breakpoint", "prefix", "tokens", "peak", "blind edits", "invalid"],
    ...comparisons.map((comparison) => rowOf(comparison.name, [comparison])),
    ...(comparisons.length > 1 ? [rowOf("all", comparisons)] : []),
  ]
  return `${table(rows)}\n\n${LEGEND}`
}
