// What a colleague would have noted of a result before putting it away, in the result's own lines.

import { stripVTControlCharacters } from "node:util"
import {
  type Call,
  excerptOf,
  exitCode,
  fileChanges,
  filesShown,
  holdsUserWords,
  is,
  isOurs,
} from "../conversation/call.ts"
import { parseRecords } from "../conversation/known-lines.ts"
import { type Excerpt, lastLine, numberLines } from "../conversation/lines.ts"
import { fileName } from "../conversation/paths.ts"
import { sum } from "../conversation/tokens.ts"
import type { CallView } from "../pipeline/view.ts"
import { clip, oneLine, printable, slice } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import { handlesOf } from "./handles.ts"

/** A note on the call's own line, such as "exit 1", and lines quoted under it. */
export interface Finding {
  outcome: string
  lines: readonly string[]
}

/** Up to this many characters a result is its own finding. */
const SHORT_RESULT = 320
const LINE_LENGTH = 160
/** The characters that a finding may take: a share of its original, within bounds. */
const BUDGET = { share: 0.12, least: 320, most: 1600 }
/** An edit that leaves up to this many characters is quoted whole, with this many of the lines that it removed. */
const WHOLE_EDIT = 4000
const REMOVED_LINES = 3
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
const FAILURE =
  /\b(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|exception|traceback|denied|not found|undefined|cannot)\b|[a-z]Error\b|[✗✘×]/i
/** A place in a file, as compilers and searches print it. */
const LOCATION = /\.\w{1,5}[:(]\d+|^\s*(?:Line )?\d+[:-]/

const callFinding = memoize((call: Call): Finding => {
  if (holdsUserWords(call)) return { outcome: call.output, lines: [] }
  if (call.failed)
    return {
      outcome: `FAILED: ${oneLine(stripVTControlCharacters(slice(call.output, 0, 2000)), SHORT_RESULT)}`,
      lines: [],
    }
  if (isOurs(call) || is(call, "todo")) return NO_FINDING
  if (is(call, "change")) return changeFinding(call)
  const excerpt = excerptOf(call)
  if (excerpt) {
    const outcome = `lines ${excerpt.from}-${lastLine(excerpt)}${excerpt.toEnd ? ", to the end" : ""}`
    return { outcome, lines: outline([excerpt]) }
  }
  const rows = plainRows(call.output)
  const outcome = exitCode(call) === undefined ? (rows.length ? "" : "nothing") : `exit ${exitCode(call)}`
  if (is(call, "search")) return { outcome, lines: choose(rows, []) }
  if (filesShown(call).length && !exitCode(call))
    return { outcome, lines: choose(rows, [(row) => isDeclaration(row.replace(/^\s*\d+\t/, ""))]) }
  if (!is(call, "shell")) return { outcome, lines: choose(rows, [isDeclaration]) }
  const isLast = (_: string, index: number): boolean => index >= rows.length - 3
  const matching = (pattern: RegExp) => (row: string) => pattern.test(row)
  return { outcome, lines: choose(rows, [isLast, matching(FAILURE), matching(LOCATION), isDeclaration]) }
})

export const isOwnFinding = ({ output }: Call): boolean => output.length <= SHORT_RESULT

export const NO_FINDING: Finding = { outcome: "", lines: [] }

/**
 * If the call carries a file's record, that is put away with it. Of a record the lines that edits wrote come first,
 * since a model that returns to a file mostly returns to those.
 */
export function viewFinding({ call, output }: CallView, editedLines?: (path: string) => ReadonlySet<string>): Finding {
  const own = callFinding(call)
  const records = [...parseRecords(output ?? "")]
  if (!records.length) return own
  const outlines = records.flatMap(([path, { excerpts }]) => [
    `${fileName(path)} then had:`,
    ...outline(excerpts, editedLines?.(path)),
  ])
  return { outcome: own.outcome, lines: [...shortFinding(call).lines, ...outlines] }
}

/** For a call whose content is in view later on. One line of an edit still tells it from the next. */
export function shortFinding(call: Call): Finding {
  const { outcome, lines } = callFinding(call)
  const first = is(call, "change") ? (lines.find((line) => line.startsWith("+")) ?? lines[0]) : undefined
  return { outcome, lines: first ? [first] : [] }
}

function outline(excerpts: readonly Excerpt[], edited?: ReadonlySet<string>): string[] {
  const rows = excerpts.flatMap((excerpt) => numberLines(excerpt).filter((_, index) => excerpt.lines[index]?.trim()))
  const content = (row: string): string => row.slice(row.indexOf(" ") + 1)
  const declares = (row: string): boolean => isDeclaration(content(row))
  if (!edited?.size) return choose(rows, [declares])
  return choose(rows, [(row) => edited.has(content(row)), declares], WHOLE_EDIT)
}

const isDeclaration = (line: string): boolean => line.length < 2 * LINE_LENGTH && DECLARATION.test(line)

function plainRows(output: string): string[] {
  const ends =
    output.length > 2 * SCANNED ? `${slice(output, 0, SCANNED)}\n${slice(output, output.length - SCANNED)}` : output
  return stripVTControlCharacters(ends)
    .split(/[\r\n]+/)
    .filter((row) => row.trim())
    .map((row) => clip(row, 3 * LINE_LENGTH))
}

function changeFinding(call: Call): Finding {
  const rows = diffRows(call)
  const count = (sign: string): number => rows.filter((row) => row.startsWith(sign)).length
  const outcome = `+${count("+")} -${count("-")} lines`
  if (isQuotedWhole(call)) {
    const removed = new Set(rows.filter((row) => row.startsWith("-")).slice(0, REMOVED_LINES))
    return { outcome, lines: rows.filter((row) => !row.startsWith("-") || removed.has(row)).map(printable) }
  }
  const declares = (row: string): boolean => isDeclaration(row.slice(1))
  return { outcome, lines: choose(rows, [declares, (row) => row.startsWith("+")]) }
}

/** An edit whose finding holds all the text that it left in the file, so that its arguments add nothing. */
export function isQuotedWhole(call: Call): boolean {
  const changes = fileChanges(call)
  const length = sum(changes, (change) => (change.kind === "replace" ? change.after.length : Number.POSITIVE_INFINITY))
  return changes.length > 0 && length <= WHOLE_EDIT
}

/** For each change the lines that went, then the text that it left, with its new lines marked. */
function diffRows(call: Call): string[] {
  const changes = fileChanges(call)
  const lines = (text: string): string[] => text.split(/\r?\n/).filter((line) => line.trim())
  return changes.flatMap((change, index) => {
    if (change.kind === "other") return []
    const [before, after] =
      change.kind === "write" ? [[], lines(change.content)] : [lines(change.before), lines(change.after)]
    const [old, kept] = [new Set(before), new Set(after)]
    return [
      ...(changes.length > 1 ? [change.path === changes[index - 1]?.path ? "@@" : `@@ ${fileName(change.path)}`] : []),
      ...before.filter((line) => !kept.has(line)).map((line) => clip(`-${line}`, LINE_LENGTH)),
      ...after.map((line) => `${old.has(line) ? " " : "+"}${line}`),
    ]
  })
}

/**
 * A short result whole. Of a longer one, in their own order, the rows that pass the first test, then the second, and so
 * on as far as the budget goes. If none passes, its first rows.
 */
function choose(
  rows: readonly string[],
  tests: readonly ((row: string, index: number) => boolean)[],
  least = BUDGET.least,
): string[] {
  const size = sum(rows, ({ length }) => length + 1)
  if (size <= SHORT_RESULT) return rows.map((row) => printable(row).trimEnd())
  const budget = Math.max(least, Math.min(BUDGET.most, size * BUDGET.share))
  const chosen = new Map<number, string>()
  const seen = new Set<string>()
  let used = 0
  const take = (test: (row: string, index: number) => boolean, limit: number): void => {
    for (const [index, row] of rows.entries()) {
      if (used >= limit) return
      if (seen.has(row) || !/[\p{L}\d]/u.test(row.replace(/^\d+: /, "")) || !test(row, index)) continue
      const line = clip(printable(row).trimEnd(), LINE_LENGTH)
      seen.add(row)
      chosen.set(index, line)
      used += line.length + 1
    }
  }
  for (const test of tests) take(test, budget)
  if (!chosen.size) take(() => true, tests.length ? BUDGET.least : budget)
  const lines = [...chosen].sort(([a], [b]) => a - b).map(([, line]) => line)
  return chosen.size < rows.length ? [...lines, `(${plural(rows.length - chosen.size, "more line")})`] : lines
}

/** The finding's quoted lines, indented under the line of their call. */
export const quoteLines = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`)

/** What follows a call on its line: its outcome, its title if it was a brief, and any handle that the quoted lines lack. */
export function outcomeOf({ outcome, lines }: Finding, call: Call, title?: string): string {
  const isQuoted = (text: string): boolean => lines.some((line) => line.includes(text))
  const said = [
    outcome,
    title && !isQuoted(title) && `"${title}"`,
    ...handlesOf(call).filter((handle) => !isQuoted(handle)),
  ].filter(Boolean)
  return said.length ? ` -> ${said.join(", ")}` : ""
}
