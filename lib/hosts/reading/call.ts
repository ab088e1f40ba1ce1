// Reads a call into what it did. Nothing past the adapters looks at a tool's name or its raw arguments.

import { homedir } from "node:os"
import { type Action, type Effect, strongestEffect } from "../../conversation/action.ts"
import type { Call, RawCall } from "../../conversation/call.ts"
import { mediaTokens } from "../../conversation/media.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { CALL_OVERHEAD, estimateJsonTokens, estimateTokens } from "../../conversation/tokens.ts"
import { clipMiddle, oneLine } from "../../text/clip.ts"
import { isRecord, stringsIn } from "../../text/values.ts"
import { type Arguments, parseChanges, parseRead, pathIn, stringAt } from "./files.ts"
import { actingPart, readCommand } from "./shell.ts"
import { actionOf, effectOfTool, namesOf, type ToolRows } from "./tools.ts"

export function readCall(raw: RawCall, rows: ToolRows = {}): Call {
  const { id, output, inner = [], refused = false, media = [], hostOwned = false } = raw
  // A script may catch the error of a call, and end well.
  const failed = raw.failed === true || (inner.length > 0 && inner.every((one) => one.failed))
  // A script that ran one tool with a known action did what that tool does.
  const [only] = inner.length === 1 ? inner : []
  const meant = only?.input && actionOf(only.tool, rows) !== "other" ? only : raw
  const input = asArguments(meant.input)
  const action = readAction(actionOf(meant.tool, rows), input, { ...raw, failed })
  const named =
    action.kind === "change" ? action.changes.map(({ path }) => path) : [located(pathIn(input) ?? "", raw.folder)]
  const paths = [...new Set(named)].filter(Boolean)
  return {
    id,
    output,
    failed,
    refused,
    media,
    hostOwned,
    raw,
    action,
    said: raw.failed || action.kind === "answer" ? raw.said : undefined,
    effect: readEffect(action, inner.length ? inner : [raw]),
    paths,
    cutNotes: clipMiddle(output, 2 * CUT_NOTE_REACH).match(CUT_NOTE) ?? [],
    label: meant.tool,
    aliases: [raw, ...inner].flatMap(({ tool }) => namesOf(tool)),
    title: [
      meant.tool,
      ...describe(input, paths, action),
      ...(action.kind === "shell" && action.folder ? ["in", oneLine(action.folder, TITLE.pathLength)] : []),
      ...inner.flatMap((one) =>
        Boolean(one.failed) === failed ? [] : `(${one.tool} ${failed ? "went through" : "FAILED"})`,
      ),
    ].join(" "),
    signature: namesOf(meant.tool)[0] + sign(input, action) + (raw.folder ?? ""),
    argumentsText: spellOut(asArguments(raw.input)),
    strings: stringsIn(raw.input),
    inputTokens: CALL_OVERHEAD + estimateJsonTokens(raw.input),
    outputTokens: raw.outputTokens ?? estimateTokens(output) + mediaTokens(media),
  }
}

/** Both hosts say that they have cut an output within this many characters of one of its ends. */
const CUT_NOTE_REACH = 600
const CUT_NOTE =
  /^.{0,80}(?:(?:output|lines|bytes|results(?: are)?) (?:was )?truncated|full output (?:is )?saved).{0,300}$/gim

const located = (path: string, directory: string | undefined): string =>
  path && directory ? resolvePath({ directory }, path.replace(/^~(?=\/)/, homedir())) : path

const asArguments = (input: unknown): Arguments => (isRecord(input) ? input : {})

function readAction(kind: Action["kind"], input: Arguments, raw: RawCall): Action {
  const { output, failed, exitCode, carried, diff } = raw
  switch (kind) {
    case "read":
      return failed ? { kind } : parseRead(output)
    case "change":
      return {
        kind,
        diff,
        changes: parseChanges(input).map((change) => ({ ...change, path: located(change.path, raw.folder) })),
      }
    case "shell": {
      const command = stringAt(input, "command", "cmd") ?? ""
      const named = stringAt(input, "workdir", "cwd")
      const start = named ? located(named, raw.folder) : raw.folder

      const { printed, changesFolder, effect, ...does } = readCommand(command)
      return {
        kind,
        command,
        folder: start === raw.folder ? undefined : start,
        exitCode,
        ...does,
        // A job that is left running in the background outlives its call.
        effect: input.background || input.run_in_background ? "unknown" : effect,
        // After a `cd` we no longer know what a relative path starts from.
        printed: printed.map((path) => located(path, changesFolder ? undefined : start)),
      }
    }
    case "subagent":
      return { kind, session: raw.session }
    case "todo": {
      const todos: unknown[] | undefined = Array.isArray(input.todos) ? input.todos : undefined
      const items = todos
        ?.map(asArguments)
        .map((todo) => ({ text: stringAt(todo, "content") ?? "", status: stringAt(todo, "status") ?? "" }))
      return { kind, items }
    }
    case "compress":
      return { kind, carried, name: stringAt(asArguments(carried), "call"), topic: stringAt(input, "topic") }
    default:
      return { kind }
  }
}

function readEffect(action: Action, calls: readonly { tool: string }[]): Effect {
  if (action.kind === "shell") return action.effect
  if (action.kind === "other") return strongestEffect(calls.map(({ tool }) => effectOfTool(tool)))
  return action.kind === "fetch" || action.kind === "skill" ? "fetch" : action.kind === "subagent" ? "unknown" : "local"
}

const SUBJECTS = ["command", "pattern", "url", "query", "ref", "topic", "description", "name", "id"]
const TITLE = { subjectLength: 120, paths: 12, pathLength: 400 }

/** Paths are whole, since a cut one would look usable. */
function describe(input: Arguments, paths: readonly string[], action: Action): string[] {
  const isLong = action.kind === "shell" && action.command.length > TITLE.subjectLength && action.effect !== "local"
  const acting = isLong && actingPart(action.command)
  const subject = acting ? `… ${acting}` : stringAt(input, ...SUBJECTS, ...(paths.length ? [] : Object.keys(input)))
  return [
    ...(subject === undefined ? [] : [`"${oneLine(subject, TITLE.subjectLength)}"`]),
    ...paths.slice(0, TITLE.paths).map((path) => oneLine(path, TITLE.pathLength)),
  ]
}

/** The order of the arguments does not count, nor does how the model described a command. */
const sign = (input: Arguments, { kind }: Action): string =>
  JSON.stringify(
    Object.entries(input)
      .filter(([key, value]) => value != null && !(key === "description" && kind === "shell"))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  )

/** Strings are given as they are, not as JSON, so that the content of a write can be used again. */
const spellOut = (input: Arguments): string =>
  Object.entries(input)
    .map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join("\n")
