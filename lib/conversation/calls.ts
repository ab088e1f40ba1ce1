// What the hosts' tools mean.
import { oneLine } from "../text/clip.ts"
import { memoize } from "../text/memo.ts"
import { type Call, isRecord } from "./message.ts"

export const COMPRESS = "compress"
export const RECALL = "dcp_recall"

/** opencode 2's names, and what opencode 1 calls the same tool. */
const FORMER_NAMES = new Map([
  ["shell", "bash"],
  ["subagent", "task"],
  ["patch", "apply_patch"],
])

const SYNONYMS = [...FORMER_NAMES]

const canonical = (tool: string): string => FORMER_NAMES.get(tool) ?? tool

/** Every name that a setting may know the call by. opencode 2's MCP tool "docs.find" is opencode 1's "docs_find". */
export const toolNames = ({ tool, innerTools = [] }: Call): string[] => [
  ...(SYNONYMS.find((pair) => pair.includes(tool)) ?? [tool]),
  ...innerTools.flatMap((name) => [name, name.replaceAll(".", "_")]),
]

export const isOurs = (call: Call): boolean => call.tool === COMPRESS || call.tool === RECALL

/** A compress call that went through. */
export const isCompression = ({ tool, failed }: Call): boolean => tool === COMPRESS && !failed

export const isTodoList = (call: Call): boolean => call.tool === "todowrite" || call.tool === "todoread"

const FILE_CHANGERS = new Set(["edit", "write", "multiedit", "apply_patch"])

export const changesFiles = (tool: string): boolean => FILE_CHANGERS.has(canonical(tool))

export const isShell = (tool: string): boolean => canonical(tool) === "bash"

export const isSearch = (tool: string): boolean => tool === "grep" || tool === "glob" || tool === "list"

export const isSubagent = (tool: string): boolean => canonical(tool) === "task"

/** An answer to the model's question, or a refusal of its call. */
export const holdsUserWords = ({ tool, failed, refused }: Call): boolean => refused || (tool === "question" && !failed)

const PATCH_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm

/** The files that a call names, with forward slashes. */
export const callPaths = memoize(({ input }: Pick<Call, "input">): readonly string[] => {
  const { filePath, path, edits, patchText } = input
  const found = [filePath ?? path]
  if (Array.isArray(edits)) found.push(...edits.map((edit) => isRecord(edit) && (edit.filePath ?? edit.path)))
  if (typeof patchText === "string") found.push(...[...patchText.matchAll(PATCH_HEADER)].map((match) => match[1]))
  return found.flatMap((name) => (typeof name === "string" && name ? [name.trim().replaceAll("\\", "/")] : []))
})

const SUBJECT_KEYS = ["command", "pattern", "url", "query", "ref", "topic", "description", "name", "id"]
const SUBJECT_LENGTH = 120

/** What a call was about, in a line. Paths are whole, since a cut one would look usable. */
export const describeCall = memoize((call: Call): string => {
  const { input } = call
  const paths = [...new Set(callPaths(call))].slice(0, 12).map((path) => oneLine(path, 400))
  const named = SUBJECT_KEYS.map((key) => input[key]).find((value) => typeof value === "string")
  const other = named ?? (paths.length ? undefined : Object.values(input).find((value) => typeof value === "string"))
  const quoted = typeof other === "string" ? [`"${oneLine(other, SUBJECT_LENGTH)}"`] : []
  return [call.tool, ...quoted, ...paths].join(" ")
})

/** Equal for two calls that ask the same thing, whatever the order of their arguments. */
export const callSignature = memoize(
  ({ tool, input }: Call): string =>
    canonical(tool) +
    JSON.stringify(
      Object.entries(input)
        .filter(([key, value]) => value != null && !(key === "description" && isShell(tool)))
        .sort(([a], [b]) => (a < b ? -1 : 1)),
    ),
)

/** The nested AGENTS.md text that opencode 1 attaches to a read, once per session. */
export function instructionsIn({ tool, output }: Call): string | undefined {
  if (tool !== "read" || !output.slice(-40).includes("</system-reminder>")) return undefined
  const start = output.indexOf("\n<system-reminder>\n")
  return start < 0 ? undefined : output.slice(start + 1)
}
