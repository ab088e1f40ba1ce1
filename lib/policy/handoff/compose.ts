// What a handoff holds. Only the summary is a model's work; all else is the old session's own text.

import { type Conversation, type Message, messageProse } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import { isHandoff } from "../../conversation/passages.ts"
import { refIn } from "../../conversation/session-refs.ts"
import { type EstimatedTokens, estimateTokens, lengthFor, sum } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import type { PreparedSummary } from "../../ledger/entries.ts"
import { placeID, placeRef } from "../../ledger/places.ts"
import { asIs, blocksIn, isShown } from "../../pipeline/view.ts"
import { collectSource, extract } from "../../summary/source.ts"
import { clipMiddle } from "../../text/clip.ts"
import { distinct } from "../../text/values.ts"
import { verbatimSpans } from "../blocks.ts"
import { briefTitles, standingBriefs } from "../briefs/budget.ts"
import { allPinned, wordForWord } from "../copies.ts"
import { lastingWithinBudget } from "../lasting.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { BRIEF_BUDGET, HANDOFF } from "../tuning.ts"
import { changedFiles, checks, failures, lastAnswer, openTodos, type RefOf, remarks, userWords } from "./records.ts"
import type { OldPart } from "./text.ts"
import { readOld } from "./text.ts"

const TITLES = {
  prompts: "What the user said",
  corrections: "What the user corrected or protected",
  summary: "Summary",
  earlier: "An earlier summary",
  remarks: "What the model said along the way",
  answer: "The model's last answer",
  extract: "The latest steps",
  failures: "Calls that failed, and were not run again",
  checks: "The latest checks",
  outside: "What was or may have been done outside the files",
  files: "Files changed by edits; not by commands or subagents",
  todos: "Open to-dos",
}
const KEPT = "Word for word, as it was then: "

/** A part's budget, which is smaller in a small window. */
export const handoffBudget = ({ calibration, limits }: Snapshot, tokens: number): EstimatedTokens =>
  toEstimatedTokens(calibration, tokens * Math.min(1, limits.max / HANDOFF.fullSizeFromLimit))

export function handoffParts(
  snapshot: Snapshot,
  sessionID: string,
  summary: Pick<PreparedSummary, "text" | "origin">,
): OldPart[] {
  const { ledger, workspace } = snapshot
  const history = historyOf(snapshot)
  const refOf: RefOf = (place) => refIn(sessionID, placeRef(ledger, place))
  // The new session has an m0001 of its own.
  const tagged = (text: string): string =>
    text.replace(/(?<![\w/])m(\d{4,})\b/g, (ref, number: string) =>
      Number(number) < ledger.nextRef ? refIn(sessionID, ref) : ref,
    )

  // If this session began with a handoff, what that held goes on too.
  const inherited = history.filter(isHandoff).flatMap((message) => readOld(message).parts)
  const inheritedText = (title: string): string[] => inherited.flatMap((one) => (one.title === title ? one.body : []))
  const part = (title: string, lines: readonly string[]): OldPart => ({ title, body: lines.join("\n") })
  const list = (name: keyof typeof HANDOFF.tokens, lines: readonly string[], keepsFirst = false): OldPart =>
    part(
      TITLES[name],
      latest([...inheritedText(TITLES[name]), ...lines], handoffBudget(snapshot, HANDOFF.tokens[name]), keepsFirst),
    )

  const files = changedFiles(history, workspace)
  const olderFiles = inheritedText(TITLES.files)
    .flatMap((body) => body.split("\n"))
    .filter((line) => !files.has(line.replace(/ \((deleted|moved to .*)\)$/, "")))
  const fileLines = [...olderFiles, ...[...files].map(([path, fate]) => path + fate)]
  const earlier = [TITLES.earlier, TITLES.summary].flatMap(inheritedText).concat(summariesIn(snapshot).map(tagged))
  const kept = keptPlaces(snapshot)
  const account =
    summary.origin === "summarizer"
      ? [part(TITLES.summary, [tagged(summary.text)])]
      : [
          part(TITLES.earlier, latest(earlier, handoffBudget(snapshot, HANDOFF.tokens.earlier))),
          list("remarks", remarks(history, refOf)),
          part(TITLES.extract, [tagged(latestSteps(snapshot))]),
        ]
  return [
    ...keptParts(snapshot, kept, refOf, inherited),
    list("prompts", userWords(history, refOf), true),
    ...account,
    part(TITLES.answer, lastAnswer(history, refOf)),
    part(TITLES.corrections, distinct([...inheritedText(TITLES.corrections), ...userSpans(snapshot, history)])),
    list("failures", failures(history, refOf)),
    part(TITLES.outside, [...inheritedText(TITLES.outside), ...outsideLines(snapshot, history, kept).map(tagged)]),
    part(TITLES.files, latest(fileLines, handoffBudget(snapshot, HANDOFF.tokens.files))),
    part(TITLES.checks, latest(checks(history, refOf), handoffBudget(snapshot, HANDOFF.tokens.checks))),
    part(TITLES.todos, openTodos(history, refOf) ?? inheritedText(TITLES.todos)),
  ].filter(({ body }) => body.trim())
}

/** As many of the last as fit, and a line that counts the rest. A session's first prompt usually states its task. */
function latest(entries: readonly string[], budget: EstimatedTokens, keepsFirst = false): string[] {
  const fitted = (entry: string, share = 1): string => clipMiddle(entry, lengthFor(entry, budget * share))
  const first = keepsFirst ? entries.slice(0, 1).map((entry) => fitted(entry, 1 / 2)) : []
  const rest = entries.slice(first.length)
  let room = budget - sum(first, estimateTokens)
  const kept: string[] = []
  for (const entry of rest.toReversed()) {
    room -= estimateTokens(entry) + 1
    if (room < 0 && kept.length) break
    kept.unshift(fitted(entry))
  }
  const left = rest.length - kept.length
  return [...first, ...(left ? [`(${left} more left out here)`] : []), ...kept]
}

/** The briefs and pins, in the order of the history. */
function keptPlaces(snapshot: Snapshot): Place[] {
  const places = [...standingBriefs(snapshot).flatMap(({ parts }) => parts), ...allPinned(snapshot)]
  return [...new Map(places.map((place) => [placeID(place), place])).values()]
    .filter(({ message }) => !isHandoff(message))
    .sort((a, b) => a.message.time - b.message.time)
}

function keptParts(snapshot: Snapshot, places: Place[], refOf: RefOf, inherited: OldPart[]): OldPart[] {
  const own = places.map((place): OldPart => {
    const { media } = place.call ?? place.message
    const note = media.length ? "(It has an image or a document, which dcp_recall returns.)" : ""
    return { title: KEPT + refOf(place), body: [wordForWord(place), note].filter(Boolean).join("\n") }
  })
  // Those of an earlier handoff give way to this session's own, as an older brief does to a newer.
  let room = handoffBudget(snapshot, BRIEF_BUDGET.mostTokens) - sum(own, ({ body }) => estimateTokens(body))
  const older = inherited
    .filter(({ title }) => title.startsWith(KEPT))
    .toReversed()
    .map(({ title, body }) => {
      const fits = estimateTokens(body) <= room
      if (fits) room -= estimateTokens(body)
      return { title, body: fits ? body : `${body.split("\n", 1)[0]}\n(Left out for its size. dcp_recall returns it.)` }
    })
  return [...older.reverse(), ...own]
}

/** The summaries among the items have a part of their own. */
function latestSteps(snapshot: Snapshot): string {
  const steps = snapshot.view.filter((item) =>
    isShown(item) ? !item.message.checkpoint && !isHandoff(item.message) : item.block?.origin === "digest",
  )
  return extract(collectSource(steps, snapshot), handoffBudget(snapshot, HANDOFF.tokens.extract))
}

/** What opencode's last compaction wrote, and the summaries since. */
function summariesIn({ conversation, view }: Snapshot): string[] {
  const isSummary = (message: Message): boolean => message.checkpoint && messageProse(message) !== ""
  return [
    ...conversation.filter(isSummary).map(messageProse),
    ...blocksIn(view).flatMap(({ origin, summary }) => (origin === "digest" ? [] : summary)),
  ]
}

/** The user's notes on summaries, and their `<protect>` spans. */
function userSpans(snapshot: Snapshot, history: Conversation): string[] {
  const blocks = [...snapshot.ledger.decisions.blocks.values()].filter(({ undone }) => !undone)
  const own = history.filter((message) => !isHandoff(message))
  return [...verbatimSpans(snapshot, own.map(asIs)), ...blocks.flatMap(({ notes = [] }) => notes)]
}

/** With the handles, and with a line for each former brief that the handoff does not hold. */
function outsideLines(snapshot: Snapshot, history: Conversation, kept: readonly Place[]): string[] {
  const held = new Set(kept.map(placeID))
  const own = history.filter((message) => !isHandoff(message))
  const titles = new Map([...briefTitles(snapshot)].filter(([place]) => !held.has(place)))
  return lastingWithinBudget(snapshot, own, titles).map((line) =>
    line.replace(/which dcp_recall finds\)$/, 'which dcp_recall finds with scope "project")'),
  )
}
