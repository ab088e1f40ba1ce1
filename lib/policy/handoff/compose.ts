// What a handoff holds: where the work stands, and then the list of what is carried, item by item. Only the summary is
// a model's work.

import { writtenBy } from "../../conversation/authors.ts"
import { is } from "../../conversation/call.ts"
import type { HandoffPart } from "../../conversation/handoff.ts"
import { noteElement, quote } from "../../conversation/markers.ts"
import { messageProse } from "../../conversation/message.ts"
import { filesIn, type Source } from "../../conversation/passages.ts"
import { shortPaths } from "../../conversation/paths.ts"
import { refIn } from "../../conversation/session-refs.ts"
import { type EstimatedTokens, estimateTokens, lengthFor } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import type { PreparedSummary } from "../../ledger/entries.ts"
import type { Ledger } from "../../ledger/ledger.ts"
import { placeRef, sourceID } from "../../ledger/places.ts"
import { pieceMarkup } from "../../pipeline/copies.ts"
import { blocksIn, type Piece } from "../../pipeline/view.ts"
import { clipMiddle } from "../../text/clip.ts"
import { firstThatFit, thoseThatFit } from "../../text/fit.ts"
import { fetchID } from "../briefs/finder.ts"
import { isProse } from "../briefs/shapes.ts"
import { type Disk, withAmendments } from "../carried/amendments.ts"
import { type CarriedItem, inOrder, pieceTokens } from "../carried/item.ts"
import { handedOnIn, leftOutLines, listFor } from "../carried/list.ts"
import { PINNED_FILE } from "../carried/pins.ts"
import { pickedIn } from "../carried/words.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { HANDOFF } from "../tuning.ts"
import { branch, changedFiles, checks, failures, lastAnswer, type RefOf, whereItStopped } from "./account.ts"

const FILES = "Branch and files"
const CHECKS = "The latest checks"
/** Marks the summary, so that the next handoff's takes its place. */
const SUMMARY = "summary"

export function handoffParts(
  snapshot: Snapshot,
  disk: Disk,
  { sessionID, goal }: { sessionID: string; goal: string },
  summary: Pick<PreparedSummary, "text" | "origin">,
): HandoffPart[] {
  const { ledger, workspace } = snapshot
  const history = historyOf(snapshot)
  const refOf: RefOf = (place) => refIn(sessionID, placeRef(ledger, place))
  const short = (lines: readonly string[]): string[] => lines.map((line) => shortPaths(workspace, line))
  const refOfSource = (source: Source): string => source.passage.handedOn?.ref ?? refOf(source)
  const { kept, left } = listFor(snapshot, history, [])
  // The mode is the new session's own, and an earlier handoff's account of the work is out of date.
  const isPassedOn = ({ kind, pieces: [first] }: CarriedItem): boolean => {
    const { handedOn } = first?.passage ?? {}
    return (
      kind !== "mode" &&
      kind !== "guess" &&
      !(handedOn && (!handedOn.kind || (handedOn.call === SUMMARY && summary.origin === "summarizer")))
    )
  }
  const answer = lastAnswer(history)
  const picked: CarriedItem = { kind: "words", pieces: answer ? pickedIn(answer, goal) : [], why: "the goal picks it" }
  const pages = kept.filter(isBulkyPage)
  const items = [...kept.filter((item) => isPassedOn(item) && !pages.includes(item)), picked]

  const kinds = new Map<string, string>()
  for (const { kind, why, pieces } of items) {
    // A protected span still has its tags, and a file's pin goes by the journal, so any other kind says more.
    const unnamed = pieces.filter(
      (piece) => !piece.line && ["protected", "file"].includes(kinds.get(sourceID(piece)) ?? "file"),
    )
    for (const piece of unnamed) kinds.set(sourceID(piece), why === PINNED_FILE ? "file" : kind)
  }
  const onList = items.flatMap(({ pieces }) => pieces)
  const isOnList = (source: Source): boolean => kinds.has(sourceID(source))
  const all = inOrder(ledger, [
    ...withAmendments(snapshot, onList, isOnList, disk).filter(({ passage, line }) => line || passage.text.trim()),
    ...leftOutLines(
      [...left, ...pages].filter(isPassedOn),
      (piece) => piece.line !== undefined || !isOnList(piece),
      ledger,
      refOfSource,
    ),
  ])
  const pieces = onceEach(all, (piece) => kinds.get(sourceID(piece)) === "brief")
  const kindOf = (piece: Piece): string => {
    if (piece.line) return piece.line.kind === "correction" ? "note" : piece.line.kind
    return kinds.get(sourceID(piece)) ?? "change"
  }
  function markup(piece: Piece): string {
    const { passage, call, line, answered } = piece
    const kind = kindOf(piece)
    if (kind === "note") return quote(writtenBy("user", line?.text ?? passage.text), { kind })
    if (call?.media.length && !line)
      return noteElement(`${refOf(piece)} is an image or a document, which dcp_recall returns.`)
    const [path] = line ? [] : filesIn(piece)
    const fetched = kind === "brief" && !path ? (passage.handedOn?.call ?? (call && fetchID(call))) : undefined
    const isPlain = kind === "words" && passage.author === "user"
    return pieceMarkup({ ...piece, answered: answered && refIn(sessionID, answered) }, refOfSource(piece), {
      kind: isPlain ? undefined : kind,
      call: fetched,
      path,
      does: path && passage.does,
    })
  }
  // A refusal or a question stands with the user's reply to it.
  const isSaid = (piece: Piece): boolean =>
    kindOf(piece) === "note" ||
    (["words", "protected"].includes(kindOf(piece)) &&
      (piece.passage.author !== "tool" || piece.call?.said !== undefined))
  const part = (title: string, isIn: (piece: Piece) => boolean): HandoffPart => ({
    title,
    lines: pieces.filter(isIn).map(markup),
  })
  const isOfKind = (kind: string) => (piece: Piece) => kindOf(piece) === kind

  // A person reads the first screen, so it has the latest words that fit there. The others come with the briefs.
  const said = pieces.filter(isSaid)
  const isNote = isOfKind("note")
  const linesOf = (piece: Piece): number => (isNote(piece) ? 0 : markup(piece).split("\n").length)
  const first = new Set(thoseThatFit(said.toReversed(), HANDOFF.linesOfWords, linesOf))

  const earlier = (title: string): Source | undefined =>
    handedOnIn(history).find(({ passage }) => passage.title === title)
  const files = earlier(FILES)?.passage.text ?? ""
  const isBrief = pieces.some((piece) => piece.message === answer && kindOf(piece) === "brief")
  const text = summary.origin === "summarizer" ? summary.text : summariesIn(snapshot).join("\n\n")
  return [
    { title: "Where the work stopped", lines: short(whereItStopped(history, refOf, isBrief)) },
    part("Open to-dos; later steps may have done some", isOfKind("todos")),
    part("What the user said", (piece) => first.has(piece)),
    { title: FILES, lines: [...branch(history, workspace, refOf, files), ...changedFiles(history, workspace, files)] },
    { title: CHECKS, lines: short(checks(history, refOf, earlier(CHECKS))) },
    { title: "Calls that failed, and were not run again", lines: short(failures(history, refOf)) },
    part("What else the user said: longer and earlier prompts", (piece) => isSaid(piece) && !first.has(piece)),
    part("Briefs and pins, word for word", (piece) => !isSaid(piece) && !["todos", "deed"].includes(kindOf(piece))),
    part("What was or may have been done outside the files", isOfKind("deed")),
    {
      title: "Summary",
      lines: text
        ? [quote(writtenBy("model", tagRefs(text, sessionID, ledger)), { kind: "brief", call: SUMMARY })]
        : [],
    },
  ]
}

/** A web page that is mostly markup or links would bury the rest. Its line says how to get it. */
const isBulkyPage = ({ kind, pieces: [first] }: CarriedItem): boolean =>
  kind === "brief" &&
  first?.call !== undefined &&
  is(first.call, "fetch") &&
  pieceTokens(first) > HANDOFF.pageTokens &&
  !isProse(first.passage.text)

/** A plan is often said, written to a file and then approved. Of such twins the file stays, since edits amend it, or else the last. */
function onceEach(pieces: readonly Piece[], isBrief: (piece: Piece) => boolean): Piece[] {
  // Without a read's line number, an argument's name or an edit's sign.
  const rowsOf = ({ passage }: Piece): string[] =>
    passage.text.split("\n").flatMap((row) => row.replace(/^(?:\w+: )?[+\s-]*/, "").trim() || [])
  const kept = new Set(pieces)
  const isWhole = ({ line, ranges }: Piece): boolean => !line && !ranges
  for (const piece of pieces.filter((one) => isWhole(one) && isBrief(one) && !filesIn(one).length)) {
    const others = new Set([...kept].filter((one) => one !== piece && isWhole(one)).flatMap(rowsOf))
    const rows = rowsOf(piece)
    const own = rows.filter((row) => !others.has(row))
    if (own.length <= rows.length * HANDOFF.twinsDifferBy) kept.delete(piece)
  }
  return [...kept]
}

/** The new session has an m0001 of its own. */
const tagRefs = (text: string, sessionID: string, { nextRef }: Ledger): string =>
  text.replace(/(?<![\w/])m(\d{4,})\b/g, (ref, number: string) =>
    Number(number) < nextRef ? refIn(sessionID, ref) : ref,
  )

/** Where no model has written a summary for the handoff: what opencode's last compaction wrote, and the summaries since. */
function summariesIn(snapshot: Snapshot): string[] {
  const { conversation, view } = snapshot
  const written = [
    ...conversation.filter(({ checkpoint }) => checkpoint).map(messageProse),
    ...blocksIn(view).flatMap(({ origin, summary }) => (origin === "digest" || origin === "extract" ? [] : summary)),
  ].filter(Boolean)
  const budget = handoffSummaryBudget(snapshot)
  const clipped = written.map((one) => clipMiddle(one, lengthFor(one, budget * 0.9)))
  return firstThatFit(clipped.reverse(), budget, estimateTokens).reverse()
}

export const handoffSummaryBudget = ({ config, calibration }: Snapshot): EstimatedTokens =>
  toEstimatedTokens(calibration, Math.min(config.summarizer.maxTokens, HANDOFF.summaryTokens))
