import type { Action, Effect, FileChange, LineCounts, Read } from "./action.ts"
import { type LineRange, lastLine, spans, WHOLE_FILE } from "./lines.ts"
import type { Media } from "./media.ts"
import type { EstimatedTokens } from "./tokens.ts"

/** A tool call and its result, as a host has them. */
export interface RawCall {
  id: string
  tool: string
  input?: unknown
  output: string
  failed?: boolean
  /** It was turned down, by the user as far as the host tells. */
  refused?: boolean
  /** The user's own words in `output`: their answers to a question, or their reason for a refusal. */
  said?: string
  exitCode?: number
  diff?: LineCounts
  /** The folder that the session was in, where the host says. */
  folder?: string
  /** The tools that a script ran in code mode, which is how opencode 2 calls every MCP tool. */
  inner?: { tool: string; input?: unknown; failed?: boolean }[]
  carried?: unknown
  /** The id of the session that the call ran a subagent in. */
  session?: string
  media?: Media[]
  /** The provider ran the tool, or the host has replaced its result. We cannot change it, so it gets no ref or stub. */
  hostOwned?: boolean
  /** Set where the host sends something shorter than `output`. */
  outputTokens?: EstimatedTokens
}

/** A call, read into what it did. */
export interface Call extends Required<Pick<RawCall, "id" | "output" | "failed" | "refused" | "media" | "hostOwned">> {
  /** For the adapters alone, which tests/layers.test.ts checks. */
  raw: RawCall
  said?: string
  action: Action
  effect: Effect
  /** The files and folders that its arguments name, with forward slashes. Absolute if `raw.folder` is known. */
  paths: readonly string[]
  /** The host's own lines on having cut the output, and on where the rest is. */
  cutNotes: readonly string[]
  /** The tool's name to show, and every name that a setting may know it by. */
  label: string
  aliases: readonly string[]
  /** What it was about, in a line: `bash "npm test"`. */
  title: string
  /** Equal for two calls that ask the same thing. */
  signature: string
  /** Its arguments as they are recalled, and each string among them. */
  argumentsText: string
  strings: readonly string[]
  inputTokens: EstimatedTokens
  outputTokens: EstimatedTokens
}

export const is = (call: Call, ...kinds: Action["kind"][]): boolean => kinds.includes(call.action.kind)

export const isOurs = (call: Call): boolean => is(call, "compress", "recall", "load")

/** A compress call that went through. */
export const isCompression = ({ action, failed }: Call): boolean => action.kind === "compress" && !failed

/** An answer to the model's question, or a refusal of its call. */
export const isUsersReply = (call: Call): boolean => call.refused || (is(call, "answer") && !call.failed)

export const fileChanges = ({ action, failed }: Call): readonly FileChange[] =>
  action.kind === "change" && !failed ? action.changes : []

/** The files whose content is in the call's result, whether read or printed by a shell command. */
export function filesShown({ action, paths, failed }: Call): readonly string[] {
  if (failed) return []
  return action.kind === "read" ? paths : action.kind === "shell" ? action.printed : []
}

export const excerptOf = ({ action }: Call): Read["excerpt"] => (action.kind === "read" ? action.excerpt : undefined)

export const instructionsIn = ({ action }: Call): string | undefined =>
  action.kind === "read" ? action.instructions : undefined

/** The sessions of the subagents that these calls started. */
export const subagentsOf = (calls: readonly Call[]): string[] =>
  calls.flatMap(({ action }) => (action.kind === "subagent" ? (action.session ?? []) : []))

export const isCheck = ({ action }: Call): boolean => action.kind === "shell" && action.isCheck

export const exitCode = ({ action }: Call): number | undefined =>
  action.kind === "shell" ? action.exitCode : undefined

/** The lines that a read shows whole. Undefined if its result does not say, or the host has cut some of them. */
export function linesRead(call: Call): LineRange | undefined {
  const excerpt = excerptOf(call)
  if (!excerpt || excerpt.hasCutLines) return undefined
  return { from: excerpt.from, to: excerpt.toEnd ? WHOLE_FILE.to : lastLine(excerpt) }
}

/** Whether `later` shows all of a file that `earlier` did. */
export function isShownAgain(earlier: Call, later: Call): boolean {
  const [before, after] = [linesRead(earlier), linesRead(later)]
  if (before && after) return spans(after, before)
  return !is(earlier, "change") && earlier.signature === later.signature
}

/** Anything that is not known to leave the files as they were, such as a merge, a script or a subagent. */
export function mayChangeFiles({ action, effect, failed }: Call): boolean {
  if (action.kind === "shell") return action.mayWrite
  return action.kind === "change" ? !failed : effect === "unknown" || effect === "outside"
}
