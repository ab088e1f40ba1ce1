// What to quote of a command's output and of a search's.

import { firstThatFit } from "../text/fit.ts"
import { andMore, budgetFor, choose, isDeclaration, quotable, type Rows, type RowTest } from "./quoting.ts"

/** A test that passed, whatever its name says. */
const PASSED = /^\s*(?:[✓✔√]|ok\b|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT))|\bPASSED\b|\.\.\. (?:ok|ignored)$/
/** A runner's own count of its tests. */
const TALLY = /\b\d+ (?:passed|failed|passing|failing|errors?)\b|^test result:/
/** How jest, vitest, pytest, go test, cargo, tsc and git name what failed. */
const FAILED =
  /\bFAIL(?:ED)?\b|^\s*[✕✗✘×●]|^error(?:\[\w+\])?:|\berror TS\d+|^(?:fatal|panic):|panicked at|^CONFLICT|\[rejected\]/
/** What they say of why. */
const CAUSE = /^\s*(?:Expected|Received|expected|actual|left|right)\b|^E {2,}|^\s*--> |\w+Error\b|_test\.go:\d+:/
const TROUBLE =
  /\b(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|panic|exception|traceback|denied|not found|undefined|cannot)\b/i
/** A place in a file, as compilers and searches print it. */
const LOCATION = /\.\w{1,5}[:(]\d+|^\s*(?:Line )?\d+[:-]/

const LAST_LINES = 3
/** A failure is worth this many characters, however short the output. */
const FOR_A_FAILURE = 640

/** How git names a new commit: "[main 3f2a1c9] Fix the parser". A hook's output may come first. */
const NEW_COMMIT = /^\[\S+ .*[\da-f]{7,}\] /

/** The row in which a command that acted says what it did. Most say that first. */
export const deedRow = (rows: readonly string[]): string | undefined =>
  rows.find((row) => NEW_COMMIT.test(row)) ?? rows[0]

export function commandLines(output: Rows, hasActed: boolean): string[] {
  const { rows } = output
  const matching = (pattern: RegExp) => (row: string) => pattern.test(row) && !PASSED.test(row)
  const tallies = rows.filter(matching(TALLY)).slice(-2)
  const isLast: RowTest = (_, index) => index >= rows.length - LAST_LINES
  const deed = hasActed ? deedRow(rows) : undefined
  const tests = [
    (row: string) => row === deed || tallies.includes(row),
    isLast,
    ...[FAILED, CAUSE, TROUBLE, LOCATION].map(matching),
    isDeclaration,
  ]
  return choose(output, tests, rows.some(matching(FAILED)) ? FOR_A_FAILURE : undefined)
}

/** The first hits, as far as the budget goes. A file's name is never left with no hit under it. */
export function searchLines({ rows, total }: Rows): string[] {
  const lines = firstThatFit(rows.map(quotable), budgetFor(rows), ({ length }) => length + 1)
  if (lines.length === rows.length) return lines
  return andMore(lines.at(-1)?.endsWith(":") ? lines.slice(0, -1) : lines, total)
}
