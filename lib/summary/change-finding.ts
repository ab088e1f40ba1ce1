// What to quote of an edit, a write or a patch.

import type { FileChange } from "../conversation/action.ts"
import { type Call, fileChanges } from "../conversation/call.ts"
import { diffOf, linesIn } from "../conversation/diff.ts"
import { fileName } from "../conversation/paths.ts"
import { sum } from "../conversation/tokens.ts"
import { printable } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import { choose, type Finding, isDeclaration, quotable } from "./quoting.ts"

/** An edit that leaves up to this many characters is quoted whole, with this many of the lines that it removed. */
const WHOLE_EDIT = 4000
const REMOVED_LINES = 3

export const changeFinding = memoize((call: Call): Finding => {
  const changes = fileChanges(call)
  const diffs = changes.map(diffOf)
  const rows = changes.flatMap((change, index) => [
    ...(changes.length > 1 ? [change.path === changes[index - 1]?.path ? "@@" : `@@ ${fileName(change.path)}`] : []),
    ...(diffs[index] ?? []).filter((row) => row.slice(1).trim()),
  ])
  const outcome = [...changes.flatMap((change) => whatBecameOf(change, changes.length > 1)), countLines(call, diffs)]
    .filter(Boolean)
    .join(", ")
  if (!isQuotedWhole(call)) {
    const tests = [(row: string) => isDeclaration(row.slice(1)), (row: string) => row.startsWith("+")]
    return { outcome, lines: choose({ rows, total: sum(diffs, (diff) => diff?.length ?? 0) }, tests) }
  }
  let removed = 0
  const lines = rows.flatMap((row) =>
    row.startsWith("-") ? (++removed <= REMOVED_LINES ? quotable(row) : []) : printable(row),
  )
  return { outcome, lines: removed > REMOVED_LINES ? [...lines, "(more lines were removed)"] : lines }
})

/** An edit whose finding holds all the text that it left in the file, so that its arguments add nothing. */
export function isQuotedWhole(call: Call): boolean {
  const changes = fileChanges(call)
  const length = sum(changes, (change) => (change.kind === "replace" ? change.after.length : Number.POSITIVE_INFINITY))
  return changes.length > 0 && length <= WHOLE_EDIT && changes.every(diffOf)
}

function whatBecameOf(change: FileChange, isOneOfMany: boolean): string | [] {
  const name = isOneOfMany ? `${fileName(change.path)} ` : ""
  if (change.kind === "delete") return `${name}deleted`
  if (change.kind === "move") return `${name}moved to ${change.to}`
  if (change.kind === "write") return `${name}written, ${plural(linesIn(change.content).length, "line")}`
  return change.kind === "replace" && change.everywhere ? `${name}replaced everywhere` : []
}

/** The host's count if it gave one. Ours only where the arguments show every line that changed. */
function countLines(call: Call, diffs: readonly (string[] | undefined)[]): string {
  const signs = diffs.flatMap((rows) => rows?.map((row) => row[0]) ?? [])
  const own = {
    added: signs.filter((sign) => sign === "+").length,
    removed: signs.filter((sign) => sign === "-").length,
  }
  const isCounted = fileChanges(call).every(
    (change, index) => change.kind === "replace" && !change.everywhere && diffs[index],
  )
  const counts = (call.action.kind === "change" && call.action.diff) || (isCounted && own)
  return counts && counts.added + counts.removed > 0 ? `+${counts.added} -${counts.removed} lines` : ""
}
