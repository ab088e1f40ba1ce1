// What an edit did to its file, line by line.
import { diffArrays } from "diff"
import { memoize } from "../text/memo.ts"
import type { FileChange } from "./action.ts"

/** Two texts that differ in more lines than this are not compared. */
const LONGEST_DIFF = 400

export const linesIn = (text: string): string[] => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [])

/** Each line with its sign. Undefined where that cannot be told. */
export const diffOf = memoize((change: FileChange): string[] | undefined => {
  if (change.kind === "write") return linesIn(change.content).map((line) => `+${line}`)
  if (change.kind !== "replace") return undefined
  const parts = diffArrays(linesIn(change.before), linesIn(change.after), { maxEditLength: LONGEST_DIFF })
  return parts?.flatMap(({ added, removed, value }) => value.map((line) => (added ? "+" : removed ? "-" : " ") + line))
})

/** With the line before each run of them, which says where it is. */
export function changedLines(change: FileChange): string | undefined {
  const rows = diffOf(change)
  const isChanged = (row = " "): boolean => !row.startsWith(" ")
  const lines = rows?.filter((row, index) => isChanged(row) || isChanged(rows[index + 1]))
  return (
    lines &&
    [...lines, ...(change.kind === "replace" && change.everywhere ? ["(everywhere in the file)"] : [])].join("\n")
  )
}
