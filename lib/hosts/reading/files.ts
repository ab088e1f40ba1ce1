// What a call's arguments and result say about files.

import type { FileChange, LineCounts, Read } from "../../conversation/action.ts"
import { HEADER_ROWS, NUMBERED, parseExcerpt } from "../../conversation/lines.ts"
import { sum } from "../../conversation/tokens.ts"
import { isRecord } from "../../text/values.ts"

export type Arguments = Record<string, unknown>

/** The first of these arguments that is a string. The hosts' own names come first, then those of MCP servers. */
export const stringAt = (input: Arguments, ...names: string[]): string | undefined =>
  names.map((name) => input[name]).find((value) => typeof value === "string")

export const withSlashes = (path: string): string => path.trim().replaceAll("\\", "/")

export function pathIn(input: Arguments): string | undefined {
  const path = stringAt(input, "filePath", "path", "file_path", "relative_path")
  return path ? withSlashes(path) : undefined
}

/** Both cut a line at this many characters. */
const LINE_CUT = 2000

/** Both hosts number a file's lines, so whatever follows the last numbered line is the host's own. */
export function parseRead(output: string): Read {
  const rows = output.split("\n")
  const start = rows.slice(0, HEADER_ROWS + 1).findIndex((row) => NUMBERED.test(row))
  const excerpt = parseExcerpt(rows, start)
  const footer = rows.slice(start + (excerpt?.lines.length ?? 0)).find(Boolean)
  const reminder = output.slice(-40).includes("</system-reminder>") ? output.indexOf("\n<system-reminder>\n") : -1
  return {
    kind: "read",
    excerpt: excerpt && {
      ...excerpt,
      toEnd: footer === undefined || footer.startsWith("(End of file"),
      hasCutLines: excerpt.lines.some(({ length }) => length >= LINE_CUT),
    },
    instructions: reminder < 0 ? undefined : output.slice(reminder + 1),
  }
}

export function parseChanges(input: Arguments): FileChange[] {
  const { content, patchText, edits } = input
  if (typeof patchText === "string") return parsePatch(patchText)
  const path = pathIn(input) ?? ""
  if (typeof content === "string") return [{ path, kind: "write", content }]
  return (Array.isArray(edits) ? edits : [input]).map((edit) => parseEdit(isRecord(edit) ? edit : {}, path))
}

function parseEdit(edit: Arguments, callPath: string): FileChange {
  const path = pathIn(edit) ?? callPath
  const before = stringAt(edit, "oldString", "old_string", "oldText")
  const after = stringAt(edit, "newString", "new_string", "newText")
  if (!before || after === undefined) return { path, kind: "other" }
  return { path, kind: "replace", before, after, everywhere: edit.replaceAll === true, wholeLines: false }
}

function parsePatch(patch: string): FileChange[] {
  const sections = patch.replace(/\n\*\*\* End Patch\s*$/, "").split(/^\*\*\* (?=(?:Add|Update|Delete) File: )/m)
  return sections.slice(1).flatMap((section): FileChange[] => {
    const [header = "", ...rows] = section.replace(/\n$/, "").split("\n")
    const path = withSlashes(header.slice(header.indexOf(":") + 1))
    const movedTo = /^\*\*\* Move to: (.+)/.exec(rows[0] ?? "")?.[1]
    if (header.startsWith("Add")) return [{ path, kind: "write", content: `${side(rows, "+")}\n` }]
    if (header.startsWith("Delete")) return [{ path, kind: "delete" }]
    if (movedTo)
      return [
        { path, kind: "move", to: withSlashes(movedTo) },
        { path: withSlashes(movedTo), kind: "other" },
      ]
    const hunks = `${rows.join("\n")}\n`.split(/^@@.*\n/m).filter(Boolean)
    return hunks.map((hunk) => {
      const lines = hunk.slice(0, -1).split("\n")
      const [before, after] = [side(lines, "-"), side(lines, "+")]
      return { path, kind: "replace", before, after, everywhere: false, wholeLines: true }
    })
  })
}

/** One side of a hunk: its context, and the lines with this sign. */
const side = (rows: readonly string[], sign: "+" | "-"): string =>
  rows
    .filter((row) => row === "" || row.startsWith(" ") || row.startsWith(sign))
    .map((row) => row.slice(1))
    .join("\n")

/** From the metadata of an edit or a patch, on either host. */
export function readDiff(metadata: unknown): LineCounts | undefined {
  const { filediff, files } = isRecord(metadata) ? metadata : {}
  if (!filediff && !files) return undefined
  const diffs = [filediff ?? files].flat().filter(isRecord)
  const counts = {
    added: sum(diffs, ({ additions }) => Number(additions)),
    removed: sum(diffs, ({ deletions }) => Number(deletions)),
  }
  return counts.added + counts.removed > 0 ? counts : undefined
}
