// What a colleague would have noted of a result before putting it away, in the result's own lines.

import { stripVTControlCharacters } from "node:util"
import { writtenBy } from "../conversation/authors.ts"
import {
  type Call,
  excerptOf,
  exitCode,
  fileChanges,
  filesShown,
  is,
  isCheck,
  isOurs,
  isUsersReply,
} from "../conversation/call.ts"
import { type Excerpt, lastLine, numberLines } from "../conversation/lines.ts"
import { defuse, quote } from "../conversation/markers.ts"
import { oneLine, slice } from "../text/clip.ts"
import { memoize } from "../text/memo.ts"
import { changeFinding } from "./change-finding.ts"
import { commandLines, searchLines } from "./command-finding.ts"
import { handlesOf } from "./handles.ts"
import { choose, type Finding, isDeclaration, type Rows, rowsOf, SHORT_RESULT } from "./quoting.ts"

export const callFinding = memoize((call: Call): Finding => {
  if (isUsersReply(call)) return { outcome: call.failed ? "FAILED" : "", lines: [call.output] }
  if (call.failed)
    return { outcome: "FAILED", lines: [oneLine(stripVTControlCharacters(slice(call.output, 0, 2000)), SHORT_RESULT)] }
  if (isOurs(call) || is(call, "todo")) return NO_FINDING
  if (is(call, "change")) return changeFinding(call)
  const excerpt = excerptOf(call)
  if (excerpt) {
    const outcome = `lines ${excerpt.from}-${lastLine(excerpt)}${excerpt.toEnd ? ", to the end" : ""}`
    return { outcome, lines: outline(excerpt) }
  }
  const output = rowsOf(call.output)
  const exit = exitCode(call)
  const outcome = exit === undefined ? (output.rows.length ? "" : "nothing") : `exit ${exit}`
  const lines = quotedFrom(call, output)
  const notes = call.cutNotes.map((note) => note.trim()).filter((note) => !lines.includes(note))
  return { outcome, lines: [...lines, ...notes] }
})

function quotedFrom(call: Call, output: Rows): string[] {
  if (is(call, "search")) return searchLines(output)
  if (filesShown(call).length && !exitCode(call) && call.effect === "local" && !isCheck(call))
    return choose(output, [(row) => isDeclaration(row.replace(/^\s*\d+\t/, ""))])
  return is(call, "shell") ? commandLines(output, call.effect === "outside") : choose(output, [isDeclaration])
}

export const isOwnFinding = ({ output }: Call): boolean => output.length <= SHORT_RESULT

export const NO_FINDING: Finding = { outcome: "", lines: [] }

/** For a call whose content is in view later on. One line of an edit still tells it from the next. */
export function shortFinding(call: Call): Finding {
  const { outcome, lines } = callFinding(call)
  const first = is(call, "change") ? (lines.find((line) => line.startsWith("+")) ?? lines[0]) : undefined
  return { outcome, lines: first ? [first] : [] }
}

function outline(excerpt: Excerpt): string[] {
  const rows = numberLines(excerpt).filter((_, index) => excerpt.lines[index]?.trim())
  return choose({ rows, total: excerpt.lines.length }, [(row) => isDeclaration(row.slice(row.indexOf(" ") + 1))])
}

/** The finding's lines, indented under the line of their call. */
export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${defuse(line)}`)

/** For a text of ours. An edit's lines are the model's own, and any others come from outside. */
export function findingMarkup(lines: readonly string[], call: Call, ref: string): string[] {
  if (!lines.length || fileChanges(call).length) return indented(lines)
  return [quote(writtenBy("tool", lines.join("\n")), { of: ref })]
}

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
