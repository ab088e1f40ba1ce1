// The lists in a handoff that are read straight off the history, with no model. Each is oldest first.

import { type Call, exitCode, fileChanges, is, isCheck, isOurs, isUsersReply } from "../../conversation/call.ts"
import { withoutEcho } from "../../conversation/markers.ts"
import { type Conversation, isPrompt, isStep, type Message, messageProse } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import { isHandoff } from "../../conversation/passages.ts"
import { resolvePath, type Workspace } from "../../conversation/paths.ts"
import { placesIn } from "../../ledger/places.ts"
import { outcomeLine } from "../../summary/shrunken.ts"
import { clipMiddle } from "../../text/clip.ts"
import { HANDOFF } from "../tuning.ts"
import { readOld } from "./text.ts"

/** A place's ref, as the new session will know it. */
export type RefOf = (place: Place) => string

const callsIn = (history: Conversation): Required<Place>[] =>
  history.flatMap((message) => message.calls.map((call) => ({ message, call })))

/** The user's prompts, and their answers to the model's questions. */
export const userWords = (history: Conversation, refOf: RefOf): string[] =>
  history.flatMap(placesIn).flatMap((place) => {
    const { message, call } = place
    if (call ? !isUsersReply(call) : !isPrompt(message)) return []
    const text = call?.output ?? (isHandoff(message) ? readOld(message).goal : messageProse(message))
    return `${refOf(place)} ${clipMiddle(text.trim(), HANDOFF.promptLength)}`
  })

const lastAnswerIn = (history: Conversation): Message | undefined =>
  history.findLast((message) => isStep(message) && !message.calls.length)

const said = (message: Message, refOf: RefOf, length: number): string =>
  `${refOf({ message })} ${clipMiddle(withoutEcho(messageProse(message)).trim(), length)}`

/** The user's goal may well be a reply to it, such as "do the second of those". */
export function lastAnswer(history: Conversation, refOf: RefOf): string[] {
  const message = lastAnswerIn(history)
  return message ? [said(message, refOf, HANDOFF.lastAnswerLength)] : []
}

/** Where the model says what it found and decided. A short remark only announces a call. */
export function remarks(history: Conversation, refOf: RefOf): string[] {
  const { least, most } = HANDOFF.remarkLength
  const last = lastAnswerIn(history)
  return history
    .filter((message) => isStep(message) && message !== last)
    .filter((message) => !message.calls.length || messageProse(message).length >= least)
    .map((message) => said(message, refOf, most))
}

/** Each call as it last ran, so that a failure that was mended is not handed on. */
function lastRuns(history: Conversation, isWanted: (call: Call) => boolean): Required<Place>[] {
  const calls = callsIn(history)
  const last = new Set(new Map(calls.map((place) => [place.call.signature, place])).values())
  return calls.filter((place) => last.has(place) && isWanted(place.call))
}

/** A search that exits with 1 has only found nothing. */
const hasFailed = (call: Call): boolean =>
  !call.refused && !isOurs(call) && (call.failed || (Boolean(exitCode(call)) && call.effect !== "local"))

export const failures = (history: Conversation, refOf: RefOf): string[] =>
  lastRuns(history, (call) => hasFailed(call) && !is(call, "read", "change") && !isCheck(call)).map(
    (place) => `${refOf(place)} ${outcomeLine(place.call)}`,
  )

export function checks(history: Conversation, refOf: RefOf): string[] {
  const lastChange = history.findLastIndex(({ calls }) => calls.some((call) => fileChanges(call).length))
  return lastRuns(history, isCheck).map((place) => {
    const isStale = history.indexOf(place.message) < lastChange
    return `${refOf(place)} ${outcomeLine(place.call)}${isStale ? " (files were changed after it)" : ""}`
  })
}

/** Undefined if the model never wrote a list. */
export function openTodos(history: Conversation, refOf: RefOf): string[] | undefined {
  const itemsOf = ({ action, failed }: Call) => (action.kind === "todo" && !failed ? action.items : undefined)
  const place = callsIn(history).findLast(({ call }) => itemsOf(call))
  if (!place) return undefined
  const open = (itemsOf(place.call) ?? [])
    .filter(({ status }) => status !== "completed" && status !== "cancelled")
    .map(({ text, status }) => `- ${text}${status === "in_progress" ? " (in progress)" : ""}`)
  return open.length ? [`As of ${refOf(place)}; later steps may have done some:`, ...open] : []
}

/** The most recently changed last, each with what became of it. */
export function changedFiles(history: Conversation, workspace: Workspace): Map<string, string> {
  const name = (path: string): string => {
    const whole = resolvePath(workspace, path)
    const folder = resolvePath(workspace, "./")
    return whole.startsWith(folder) && folder !== "/" ? whole.slice(folder.length) : whole
  }
  const fates = new Map<string, string>()
  for (const change of callsIn(history).flatMap(({ call }) => fileChanges(call))) {
    fates.delete(name(change.path))
    const fate =
      change.kind === "move" ? ` (moved to ${name(change.to)})` : change.kind === "delete" ? " (deleted)" : ""
    fates.set(name(change.path), fate)
  }
  return fates
}
