// What a call to one of the editing tools did, the same for all of them.
import { memoize } from "../text/memo.ts"
import { callPaths, changesFiles } from "./calls.ts"
import { type Call, isRecord } from "./message.ts"

export type FileChange = { path: string } & (
  | { kind: "write"; content: string }
  /** With `wholeLines`, `before` matches only from the start of a line to the end of one. */
  | { kind: "replace"; before: string; after: string; everywhere: boolean; wholeLines: boolean }
  /** A deletion, a move, or arguments that we do not understand. */
  | { kind: "other" }
)

export const fileChanges = memoize((call: Call): readonly FileChange[] => {
  if (call.failed || !changesFiles(call.tool)) return []
  const { content, patchText, edits } = call.input
  if (typeof patchText === "string") return parsePatch(patchText)
  const [path = ""] = callPaths(call)
  if (call.tool === "write" && typeof content === "string") return [{ path, kind: "write", content }]
  return (Array.isArray(edits) ? edits : [call.input]).map((edit) => parseEdit(isRecord(edit) ? edit : {}, path))
})

function parseEdit(edit: Record<string, unknown>, callPath: string): FileChange {
  const { oldString: before, newString: after, replaceAll } = edit
  const [path = callPath] = callPaths({ input: edit })
  if (typeof before !== "string" || typeof after !== "string" || !before) return { path, kind: "other" }
  return { path, kind: "replace", before, after, everywhere: replaceAll === true, wholeLines: false }
}

function parsePatch(patch: string): FileChange[] {
  const sections = patch.replace(/\n\*\*\* End Patch\s*$/, "").split(/^\*\*\* (?=(?:Add|Update|Delete) File: )/m)
  return sections.slice(1).flatMap((section): FileChange[] => {
    const [header = "", ...rows] = section.replace(/\n$/, "").split("\n")
    const paths = callPaths({ input: { patchText: `*** ${header}\n${rows[0] ?? ""}` } })
    const [path = ""] = paths
    if (header.startsWith("Add")) return [{ path, kind: "write", content: `${side(rows, "+")}\n` }]
    if (header.startsWith("Delete") || paths.length > 1) return paths.map((one) => ({ path: one, kind: "other" }))
    const hunks = `${rows.join("\n")}\n`.split(/^@@.*\n/m).filter(Boolean)
    return hunks.map((hunk) => {
      const lines = hunk.slice(0, -1).split("\n")
      return {
        path,
        kind: "replace",
        before: side(lines, "-"),
        after: side(lines, "+"),
        everywhere: false,
        wholeLines: true,
      }
    })
  })
}

/** One side of a hunk: its context, and the lines with this sign. */
const side = (rows: readonly string[], sign: "+" | "-"): string =>
  rows
    .filter((row) => row === "" || row.startsWith(" ") || row.startsWith(sign))
    .map((row) => row.slice(1))
    .join("\n")
