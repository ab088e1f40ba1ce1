// Chooses the lines of a result that are worth quoting.

import { stripVTControlCharacters } from "node:util"
import { sum } from "../conversation/tokens.ts"
import { clip, clipMiddle, printable } from "../text/clip.ts"
import { plural } from "../text/format.ts"

/** Up to this many characters a result is its own finding. */
export const SHORT_RESULT = 320
export const LINE_LENGTH = 160
/** The characters that a finding may take: a share of its original, within bounds. */
const BUDGET = { share: 0.12, least: 320, most: 1600 }
/** Only this much of each end of a huge result is looked at. */
const SCANNED = 100_000

const DECLARATION = new RegExp(
  [
    // export async function f, pub(crate) fn f, func (r *T) F, class C, def f
    String.raw`^\s{0,8}(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|declare|data|sealed) )*` +
      String.raw`(?:function\*?|func|fn|fun|def|class|interface|struct|enum|trait|impl|type|module|namespace|message|service)[ <]`,
    // Variables only at the top level
    String.raw`^(?:export |pub )?(?:const|let|var|static) \w|^[A-Z][A-Z\d_]+ ?[:=]`,
    // Methods, and functions in languages with no keyword for them
    String.raw`^\s{0,4}(?!(?:if|for|while|switch|catch|return|else|await)\b)(?:[\w<>\[\]*:,]+ ){0,5}\*?\w+\([^;]*\)[^;=()]* \{$`,
    // Tests, tables and headings
    String.raw`^\s{0,4}(?:describe|test|it)\(|^CREATE |^#{1,3} \w`,
  ].join("|"),
)

export const isDeclaration = (line: string): boolean => line.length < 2 * LINE_LENGTH && DECLARATION.test(line)

/** A note on the call's own line, such as "exit 1", and lines quoted under it. */
export interface Finding {
  outcome: string
  lines: readonly string[]
}

/** Rows to choose from, and how many lines the whole text has. */
export interface Rows {
  rows: readonly string[]
  total: number
}

export function rowsOf(output: string): Rows {
  const text = output.trimEnd()
  let total = text ? 1 : 0
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) total++
  const rows = stripVTControlCharacters(clipMiddle(text, 2 * SCANNED))
    .split("\n")
    // A terminal shows only what follows a line's last carriage return.
    .map((row) => row.trimEnd().split("\r").at(-1) ?? "")
    .filter((row) => row.trim())
  return { rows: rows.map((row) => clip(row, 3 * LINE_LENGTH)), total }
}

export type RowTest = (row: string, index: number) => boolean

export const budgetFor = (rows: readonly string[], least = BUDGET.least): number =>
  Math.max(least, Math.min(BUDGET.most, sum(rows, ({ length }) => length + 1) * BUDGET.share))

export const quotable = (row: string): string => clip(printable(row).trimEnd(), LINE_LENGTH)

export const andMore = (lines: readonly string[], total: number): string[] =>
  lines.length < total ? [...lines, `(${plural(total - lines.length, "more line")})`] : [...lines]

/**
 * A short result whole. Of a longer one, in their own order, the rows that pass the first test, then the second, and so
 * on as far as the budget goes. If none passes, its first rows.
 */
export function choose({ rows, total }: Rows, tests: readonly RowTest[], least?: number): string[] {
  if (sum(rows, ({ length }) => length + 1) <= SHORT_RESULT) return rows.map((row) => printable(row).trimEnd())
  const chosen = new Map<number, string>()
  const seen = new Set<string>()
  let used = 0
  const take = (test: RowTest, limit: number): void => {
    for (const [index, row] of rows.entries()) {
      if (used >= limit) return
      if (seen.has(row) || !/[\p{L}\d]/u.test(row.replace(/^\d+: /, "")) || !test(row, index)) continue
      seen.add(row)
      chosen.set(index, quotable(row))
      used += quotable(row).length + 1
    }
  }
  const budget = budgetFor(rows, least)
  for (const test of tests) take(test, budget)
  if (!chosen.size) take(() => true, BUDGET.least)
  return andMore(
    [...chosen].sort(([a], [b]) => a - b).map(([, line]) => line),
    total,
  )
}
