// Where the work stands, read straight off the history with no model. Each line is markup.

import { writtenBy } from "../../conversation/authors.ts"
import type { Call } from "../../conversation/call.ts"
import { exitCode, fileChanges, is, isCheck, isOurs } from "../../conversation/call.ts"
import { defuse, quote, quoteCall, withoutEcho } from "../../conversation/markers.ts"
import type { Conversation, Message } from "../../conversation/message.ts"
import { isStep, messageProse } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import type { Workspace } from "../../conversation/paths.ts"
import { resolvePath, shortPaths } from "../../conversation/paths.ts"
import { checkLine, outcomeLine } from "../../summary/shrunken.ts"
import { clipMiddle } from "../../text/clip.ts"
import { listSome } from "../../text/format.ts"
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

/** The model's last answer, to which the goal may well be a reply, and what it has done since. */
export function whereItStopped(history: Conversation, refOf: RefOf): string[] {
  const steps = history.filter(isStep)
  const answered = steps.findLastIndex(({ calls }) => !calls.length)
  const [answer, since] = [steps[answered], steps.slice(answered + 1)]
  const said = (message: Message | undefined, length: number): string[] =>
    message
      ? [
          quote(writtenBy("model", compact(withoutEcho(messageProse(message)), length, HANDOFF.answerLines)), {
            of: refOf({ message }),
          }),
        ]
      : []
  if (!since.length) return answer ? ["The model's last answer:", ...said(answer, HANDOFF.answerLength)] : []
  const latest = callsIn(since)
    .filter(({ call }) => !isOurs(call) && !is(call, "todo"))
    .slice(-HANDOFF.latestCalls)
  return [
    "It stopped in the middle of a turn. The model's last words and calls:",
    ...said(
      steps.findLast((step) => messageProse(step).trim()),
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

export const failures = (history: Conversation, refOf: RefOf): string[] =>
  lastRuns(history, (call) => hasFailed(call) && !is(call, "read", "change") && !isCheck(call)).map((place) =>
    quoteCall(refOf(place), outcomeLine(place.call)),
  )

export const checks = (history: Conversation, refOf: RefOf): string[] =>
  lastRuns(history, isCheck).map((place) => quoteCall(refOf(place), checkLine(place, history)))

/** How git names the branch in a status, a commit and a switch. */
const BRANCH =
  /^(?:On branch |## (?=\S+\.\.\.)|\[(?=\S+ (?:\(root-commit\) )?[\da-f]{7,}\])|Switched to (?:a new )?branch ')([^\s']+?)(?:\.\.\.|[\s']|$)/gm

export function branch(history: Conversation, refOf: RefOf): string[] {
  for (const place of callsIn(history).reverse()) {
    const { action, output } = place.call
    const name =
      action.kind === "shell" && /\bgit\b/.test(action.command)
        ? [...clipMiddle(output, 4000).matchAll(BRANCH)].at(-1)?.[1]
        : undefined
    if (name) return [quoteCall(refOf(place), `Branch: ${name}`)]
  }
  return []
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
  return files.length ? [defuse(FILES + listSome(files, HANDOFF.files))] : []
}
