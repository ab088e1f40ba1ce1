import { sum } from "../lib/conversation/tokens.ts"
import { alignColumns } from "../lib/replay/table.ts"
import type { Run } from "./replay.ts"

/** A session's two replays. */
export interface Pair {
  name: string
  without: Run
  with: Run
}

const RATIOS = ["breakpoint", "prefix", "tokens", "peak"] as const

const LEGEND = `Ratios are to no plugin; lower is better.
  breakpoint, prefix  the input bill under an Anthropic-style cache, and under an OpenAI-style one
  tokens, peak        the size of all requests together, and of the largest
  blind edits         edits whose quoted lines had left the view
  starved             steps that used three or more names that had left the view
  invalid             requests that a strict provider would refuse
Before a blind or starved step the model fetches what it lacks, at a cost that is included.
The model is scripted: this measures cost and what stays in view, not whether a task is solved.`

/** Of the totals, so that a long session weighs more than a short one. */
export const ratio = (pairs: readonly Pair[], key: (typeof RATIOS)[number]): number =>
  sum(pairs, (pair) => pair.with[key]) / sum(pairs, (pair) => pair.without[key])

function row(name: string, pairs: readonly Pair[]): string[] {
  const total = (count: (run: Run) => number): string => String(sum(pairs, (pair) => count(pair.with)))
  return [
    name,
    ...RATIOS.map((key) => ratio(pairs, key).toFixed(3)),
    `${total(({ harm }) => harm.blindEdits)} of ${total(({ harm }) => harm.edits)}`,
    total(({ harm }) => harm.starved),
    total(({ invalid }) => invalid),
  ]
}

export function table(pairs: readonly Pair[]): string {
  const rows = [
    ["session", ...RATIOS, "blind edits", "starved", "invalid"],
    ...pairs.map((pair) => row(pair.name, [pair])),
    ...(pairs.length > 1 ? [row("all", pairs)] : []),
  ]
  return `${alignColumns(rows, 0)}\n\n${LEGEND}`
}
