// Where the work stands, read straight off the history with no model. Each line is an element.

import { writtenBy } from "../../conversation/authors.ts"
import { type Call, exitCode, fileChanges, is, isCheck, isOurs } from "../../conversation/call.ts"
import { noteElement, quote, quoteCall, withoutEcho } from "../../conversation/markers.ts"
import { type Conversation, isStep, type Message, messageProse } from "../../conversation/message.ts"
import type { Place, Source } from "../../conversation/passages.ts"
import { isInProject, resolvePath, shortPaths, type Workspace } from "../../conversation/paths.ts"
import { checkLine, mayHaveChangedSince, outcomeLine, STALE_CHECK } from "../../summary/shrunken.ts"
import { clipMiddle } from "../../text/clip.ts"
import { listSome } from "../../text/format.ts"
import { timelineOf } from "../retention/timeline.ts"
import { HANDOFF } from "../tuning.ts"

/** A source's ref, as the new session will know it. */
export type RefOf = (source: Place) => string

const callsIn = (history: Conversation): Required<Place>[] =>
  history.flatMap((message) => message.calls.map((call) => ({ message, call })))

/** In few lines, since a person reads it first. */
const compact = (text: string, length: number, lines: number): string => {
  const rows = clipMiddle(text, length)
    .split("\n")
    .filter((row) => row.trim())
  return [...rows.slice(0, lines - 1), rows.slice(lines - 1).join(" ")].filter(Boolean).join("\n")
}

/** The model's last answer, to which the goal may well be a reply. Undefined if it has made calls since. */
export function lastAnswer(history: Conversation): Message | undefined {
  const step = history.findLast(isStep)
  return step?.calls.length ? undefined : step
}

/** `isBrief` says whether the last answer stands whole further down. */
export function whereItStopped(history: Conversation, refOf: RefOf, isBrief: boolean): string[] {
  const steps = history.filter(isStep)
  const since = steps.slice(steps.findLastIndex(({ calls }) => !calls.length) + 1)
  const answer = lastAnswer(history)
  const said = (message: Message | undefined, length: number): string[] =>
    message
      ? [
          quote(writtenBy("model", compact(withoutEcho(messageProse(message)), length, HANDOFF.answerLines)), {
            of: refOf({ message }),
          }),
        ]
      : []
  if (isBrief)
    return [
      noteElement("The model's last answer, which is whole among the briefs:"),
      ...said(answer, HANDOFF.answerLength / 4),
    ]
  if (!since.length)
    return answer ? [noteElement("The model's last answer:"), ...said(answer, HANDOFF.answerLength)] : []
  const latest = callsIn(since)
    .filter(({ call }) => !isOurs(call) && !is(call, "todo"))
    .slice(-HANDOFF.latestCalls)
  return [
    noteElement("It stopped in the middle of a turn. The model's last words and calls:"),
    ...said(
      since.findLast((step) => messageProse(step).trim()),
      HANDOFF.answerLength / 2,
    ),
    ...latest.map((place) =>
      quoteCall(
        refOf(place),
        is(place.call, "shell") || place.call.failed ? outcomeLine(place.call) : place.call.title,
      ),
    ),
  ]
}

/** Each call as it last ran, so that a failure that was mended is not handed on. */
function lastRuns(history: Conversation, isWanted: (call: Call) => boolean): Required<Place>[] {
  const calls = callsIn(history)
  const last = new Set(new Map(calls.map((place) => [place.call.signature, place])).values())
  return calls.filter((place) => last.has(place) && isWanted(place.call)).slice(-HANDOFF.latestChecks)
}

/** A search that exits with 1 has only found nothing. */
const hasFailed = (call: Call): boolean =>
  !call.refused && !isOurs(call) && (call.failed || (Boolean(exitCode(call)) && call.effect !== "local"))

/** Only since the latest instruction, since the work has found its way round earlier ones. */
export function failures(history: Conversation, refOf: RefOf): string[] {
  const { instruction } = timelineOf(history)
  const since = history.slice(instruction ? history.indexOf(instruction) : 0)
  return lastRuns(since, (call) => hasFailed(call) && !is(call, "read", "change") && !isCheck(call)).map((place) =>
    quoteCall(refOf(place), outcomeLine(place.call)),
  )
}

const repeated = (line: string): string => quote(writtenBy("session", line))

/** `before` is what an earlier handoff said of them, which stands until a check is run. */
export function checks(history: Conversation, refOf: RefOf, before?: Source): string[] {
  const own = lastRuns(history, isCheck).map((place) => quoteCall(refOf(place), checkLine(place, history)))
  if (own.length || !before) return own
  const stale = mayHaveChangedSince(before, history) ? ` (${STALE_CHECK})` : ""
  return before.passage.text.split("\n").map((line) => repeated(line.includes(STALE_CHECK) ? line : line + stale))
}

/** How git names the branch in a status, a commit and a switch. */
const BRANCH =
  /^(?:On branch |## (?=\S+\.\.\.)|\[(?=\S+ (?:\(root-commit\) )?[\da-f]{7,}\])|Switched to (?:a new )?branch ')([^\s']+?)(?:\.\.\.|[\s']|$)/gm

const BRANCH_IS = "Branch: "

/** `before` is what an earlier handoff said of it. A command in another folder may be in another repository. */
export function branch(history: Conversation, workspace: Workspace, refOf: RefOf, before: string): string[] {
  for (const place of callsIn(history).reverse()) {
    const { action, output } = place.call
    if (action.kind !== "shell" || !/\b(?:git|gh)\b/.test(action.command)) continue
    const folder = /\b(?:git -C|cd) +["']?([^\s"';&]+)/.exec(action.command)?.[1] ?? action.folder
    const name = [...clipMiddle(output, 4000).matchAll(BRANCH)].at(-1)?.[1]
    if (name && (!folder || isInProject(workspace, folder))) return [quoteCall(refOf(place), BRANCH_IS + name)]
  }
  return before.split("\n").flatMap((line) => (line.startsWith(BRANCH_IS) ? repeated(line) : []))
}

const FILES = "Changed by edits, the latest first: "

/** `before` is what an earlier handoff said of them. Files that only a command or a subagent changed are not known. */
export function changedFiles(history: Conversation, workspace: Workspace, before: string): string[] {
  const name = (path: string): string => shortPaths(workspace, resolvePath(workspace, path))
  const own = callsIn(history)
    .flatMap(({ call }) => fileChanges(call))
    .reverse()
    .map((change) => {
      const fate =
        change.kind === "move" ? ` (moved to ${name(change.to)})` : change.kind === "delete" ? " (deleted)" : ""
      return name(change.path) + fate
    })
  const older =
    before
      .split("\n")
      .find((line) => line.startsWith(FILES))
      ?.slice(FILES.length)
      .replace(/ and \d+ more$/, "")
      .split(", ") ?? []
  const all = [...own, ...older]
  const paths = all.map((file) => file.replace(/ \((deleted|moved to .*)\)$/, ""))
  const files = all.filter((_, index) => paths.indexOf(paths[index] ?? "") === index)
  return files.length ? [noteElement(FILES + listSome(files, HANDOFF.files))] : []
}
