// Whatever stays, stays with all that amended it: a file's text with each later change to that file, or not at all.

import { is, isCheck } from "../../conversation/call.ts"
import { HEADER_ROWS, NUMBERED, parseExcerpt } from "../../conversation/lines.ts"
import { filesIn, type Source } from "../../conversation/passages.ts"
import { isInProject, resolvePath } from "../../conversation/paths.ts"
import { sourceID } from "../../ledger/places.ts"
import type { Piece } from "../../pipeline/view.ts"
import { mayHaveChangedSince, STALE_CHECK } from "../../summary/shrunken.ts"
import { joinRanges, type Range } from "../../text/ranges.ts"
import { isAbsolute } from "../../text/wildcard.ts"
import { type FileUse, timelineOf } from "../retention/timeline.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { remark } from "./item.ts"

/** By path, a file's text; null if there is no such file, and undefined if it was not read. */
export type Disk = ReadonlyMap<string, string | null | undefined>

export const isChange = ({ passage: { does } }: Source): boolean => does === "changes" || does === "removes"

export const isFileText = (piece: Piece): boolean => !piece.line && !isChange(piece) && filesIn(piece).length > 0

export interface Amendments {
  /** The later changes that would not be seen without a copy. */
  changes: Source[]
  /** Set if the text can no longer stand, whatever goes with it. */
  fate?: "deleted" | "rewritten"
  /** The file is not what the text and the changes add up to: a command has changed it, or the user. */
  differs?: boolean
}

/** `isInView` says which passages the model will have in any case. */
export function amendmentsTo(
  snapshot: Snapshot,
  text: Source,
  isInView: (source: Source) => boolean,
  disk: Disk,
): Amendments {
  const { workspace } = snapshot
  const found: Amendments = { changes: [] }
  for (const path of filesIn(text)) {
    const whole = resolvePath(workspace, path)
    const later = usesAfter(snapshot, text, path)
    // Two spellings that may be one file are enough to keep a change, but never to drop a text.
    const isSure = (use: FileUse): boolean => resolvePath(workspace, use.path) === whole

    const changes = later.filter(
      ({ source }) => isChange(source) || (source.passage.does === "replaces" && source.passage.author === "model"),
    )
    const last = changes.findLast((use) => use.source.passage.does !== "changes" && isSure(use))?.source
    const onDisk = disk.get(whole)
    if (text.passage.path && (last || (onDisk === null && isSurelyAt(snapshot, text, path))))
      return { changes: [], fate: last?.passage.does === "replaces" && onDisk !== null ? "rewritten" : "deleted" }
    const sources = changes.map(({ source }) => source)
    found.changes.push(...sources.filter((source) => !isInView(source)))
    found.differs ||= typeof onDisk === "string" && text.passage.path !== undefined && !addsUp(text, sources, onDisk)
  }
  return found
}

/** A step's calls run at once, so a change in the text's own step may have come after it. */
function usesAfter(snapshot: Snapshot, text: Source, path: string): FileUse[] {
  const uses = timelineOf(historyOf(snapshot)).usesOf(path)
  const own = uses.findIndex(({ source }) => source.message === text.message && sourceID(source) === sourceID(text))
  const isRace = ({ source }: FileUse): boolean =>
    source.message === text.message && text.call !== undefined && isChange(source)
  return uses.filter((use, index) => index > own || isRace(use))
}

/** A command may have changed its folder, and a session may have come from another machine. */
const isSurelyAt = ({ workspace }: Snapshot, { call }: Source, path: string): boolean =>
  (isAbsolute(path) || (call !== undefined && !is(call, "shell"))) && isInProject(workspace, path)

const bareLines = (lines: readonly string[]): string[] => lines.map((line) => line.replace(/\s+/g, "")).filter(Boolean)

/** By lines, whatever their order and spacing. A false alarm costs only a remark. */
function addsUp({ passage }: Source, changes: readonly Source[], onDisk: string): boolean {
  const rows = passage.text.split("\n")
  const excerpt =
    passage.author === "model"
      ? undefined
      : parseExcerpt(
          rows,
          rows.slice(0, HEADER_ROWS + 1).findIndex((row) => NUMBERED.test(row)),
        )
  const [known, actual] = [bareLines(excerpt?.lines ?? rows), bareLines(onDisk.split("\n"))]
  const signed = (sign: string, some: readonly Source[]): string[] =>
    bareLines(
      some.flatMap(({ passage }) =>
        passage.text.split("\n").flatMap((row) => (row.startsWith(sign) ? row.slice(1) : [])),
      ),
    )
  // An edit may quote only a part of a line.
  const has = (line: string, parts: readonly string[]): boolean =>
    parts.some((part) => (part.length > 3 ? line.includes(part) : line === part))
  const [removed, added] = [signed("-", changes), signed("+", changes)]
  const [knownLines, actualLines] = [new Set(known), new Set(actual)]
  const isTouchedLater = (line: string): boolean => removed.some((part) => part.includes(line) || line.includes(part))
  return (
    known.every((line) => actualLines.has(line) || has(line, removed)) &&
    added.every((part) => actual.some((line) => line.includes(part)) || isTouchedLater(part)) &&
    (passage.does !== "replaces" || actual.every((line) => knownLines.has(line) || has(line, added)))
  )
}

/** What stands for a file's text that is to be shown: the text and what amended it, or a line that says why it is gone. */
export function amended(text: Piece, { changes, fate, differs }: Amendments): Piece[] {
  const [path] = filesIn(text)
  if (fate)
    return [
      remark(
        text,
        fate === "deleted" ? `${path} has been deleted or moved since.` : `${path} has changed since: read it again.`,
      ),
    ]
  const warning = `${path} may have changed on disk in ways not shown here: read it again before you rely on it.`
  return [text, ...changes, ...(differs ? [remark(text, warning)] : [])]
}

/** A check, a handoff's account of where the work stood, or a pinned result that it brought, which may be a check too. */
const tellsOfState = ({ call, passage: { handedOn, author } }: Source): boolean =>
  call ? isCheck(call) : handedOn !== undefined && author !== "user" && (handedOn.kind ?? "pin") === "pin"

export const withAmendments = (
  snapshot: Snapshot,
  pieces: readonly Piece[],
  isInView: (source: Source) => boolean,
  disk: Disk,
): Piece[] =>
  pieces.flatMap((piece) => {
    if (piece.line) return piece
    if (!filesIn(piece).length)
      return tellsOfState(piece) && mayHaveChangedSince(piece, historyOf(snapshot))
        ? [piece, remark(piece, `That was so then: ${STALE_CHECK}.`)]
        : piece
    const amendments = amendmentsTo(snapshot, piece, isInView, isChange(piece) ? new Map() : disk)
    const changes = isChange(piece)
      ? whatReplaced(linesAdded(piece.passage.text), amendments.changes)
      : amendments.changes
    return amended(piece, { ...amendments, changes })
  })

/** A shorter line, such as a lone brace, may stand anywhere in a file. */
const DISTINCT_LINE_LENGTH = 12

export const linesAdded = (diff: string): string[] => diff.match(/(?<=^\+).*/gm) ?? []

/** Of these changes, only the runs of lines that replaced one of `lines`, or replaced such a run in turn. */
export function whatReplaced(lines: readonly string[], changes: readonly Source[]): Piece[] {
  const shown = new Set(lines.map((line) => line.trim()))
  const isShown = (row: string): boolean =>
    row.slice(1).trim().length >= DISTINCT_LINE_LENGTH && shown.has(row.slice(1).trim())
  return changes.flatMap((change) => {
    const runs = [...change.passage.text.matchAll(/^((?:-.*\n?)+)(?:\+.*\n?){0,8}/gm)]
    const ranges = runs.flatMap(({ 0: run, 1: removed = "", index }): Range[] => {
      const row = removed.split("\n").find(isShown)
      if (!row) return []
      for (const line of linesAdded(run)) shown.add(line.trim())
      const start = index + removed.indexOf(row)
      return [
        [start, start + row.length],
        [index + removed.length, index + run.length],
      ]
    })
    return ranges.length ? { ...change, ranges: joinRanges(ranges) } : []
  })
}
