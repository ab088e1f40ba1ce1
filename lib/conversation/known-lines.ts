// What the model has seen of one file, kept up to date through its edits.

import type { FileChange } from "./action.ts"
import { type Excerpt, lastLine, numberLines, parseExcerpt } from "./lines.ts"
import { sum } from "./tokens.ts"

/** The parts of a file that are known, in order, none touching the next. */
export interface KnownLines {
  excerpts: readonly Excerpt[]
  /** The last excerpt ends where the file does. */
  toEnd: boolean
}

export const NOTHING_KNOWN: KnownLines = { excerpts: [], toEnd: false }

export const isWhole = ({ excerpts, toEnd }: KnownLines): boolean =>
  toEnd && excerpts.length === 1 && excerpts[0]?.from === 1

/** Undefined if the two disagree, as they do when something other than an edit has changed the file. */
export function withLines(known: KnownLines, added: KnownLines): KnownLines | undefined {
  if (isWhole(added)) return added
  const excerpts: Excerpt[] = []
  for (const next of [...known.excerpts, ...added.excerpts].sort((a, b) => a.from - b.from)) {
    const last = excerpts.at(-1)
    if (!last || next.from > lastLine(last) + 1) {
      excerpts.push(next)
      continue
    }
    const overlap = last.lines.slice(next.from - last.from, next.from - last.from + next.lines.length)
    if (overlap.some((line, index) => line !== next.lines[index])) return undefined
    excerpts[excerpts.length - 1] = { from: last.from, lines: [...last.lines, ...next.lines.slice(overlap.length)] }
  }
  const endsAlike = (part: KnownLines): boolean => part.toEnd && endLine(part.excerpts) === endLine(excerpts)
  return { excerpts, toEnd: endsAlike(known) || endsAlike(added) }
}

const endLine = (excerpts: readonly Excerpt[]): number => Math.max(0, ...excerpts.map(lastLine))

/** Undefined unless every change applies exactly, and in only one way. The hosts' fuzzy matching is not imitated. */
export const withChanges = (known: KnownLines, changes: readonly FileChange[]): KnownLines | undefined =>
  changes.reduce<KnownLines | undefined>((lines, change) => lines && withChange(lines, change), known)

function withChange(known: KnownLines, change: FileChange): KnownLines | undefined {
  if (change.kind === "write")
    return { excerpts: [{ from: 1, lines: change.content.replace(/\n$/, "").split("\n") }], toEnd: true }
  if (change.kind !== "replace" || !change.before) return undefined
  // With a newline on both sides of every line, a match of whole lines is a plain match of text.
  const edge = change.wholeLines ? "\n" : ""
  const [before, after] = [
    edge + change.before + edge,
    change.wholeLines && !change.after ? edge : edge + change.after + edge,
  ]
  const texts = known.excerpts.map(({ lines }) => `${edge}${lines.join("\n")}\n`)
  const matches = sum(texts, (text) => countMatches(text, before))
  if (change.everywhere ? !matches || !isWhole(known) : matches !== 1) return undefined

  let shift = 0
  const excerpts: Excerpt[] = []
  for (const [index, excerpt] of known.excerpts.entries()) {
    const text = (texts[index] ?? "").replaceAll(before, () => after).slice(edge.length)
    // The edit has joined the excerpt's last line to one that we have not seen.
    if (!text.endsWith("\n")) return undefined
    const lines = text.slice(0, -1).split("\n")
    excerpts.push({ from: excerpt.from + shift, lines })
    shift += lines.length - excerpt.lines.length
  }
  return { excerpts, toEnd: known.toEnd }
}

/** 0, 1, or 2 for any more. Matches may overlap. */
function countMatches(text: string, part: string): number {
  const first = text.indexOf(part)
  return first < 0 ? 0 : text.includes(part, first + 1) ? 2 : 1
}

const HEADER = /^\[dcp record of (.+) after this call, from its reads and edits\]$/
const GAP = "[…]"
const END = "[end of file]"

export const recordHeader = (path: string): string =>
  `[dcp record of ${path} after this call, from its reads and edits]`

/** As the model is shown it, under a line that says that we wrote it. */
export const formatRecord = (path: string, { excerpts, toEnd }: KnownLines): string =>
  [
    recordHeader(path),
    excerpts.map((excerpt) => numberLines(excerpt).join("\n")).join(`\n${GAP}\n`),
    toEnd ? END : GAP,
  ].join("\n")

/** The records in a stub's text, by path. */
export function parseRecords(text: string): Map<string, KnownLines> {
  const records = new Map<string, KnownLines>()
  const rows = hasRecord(text) ? text.split("\n") : []
  for (let index = 0; index < rows.length; index++) {
    const path = HEADER.exec(rows[index] ?? "")?.[1]
    if (path === undefined) continue
    const excerpts: Excerpt[] = []
    for (let next = parseExcerpt(rows, index + 1); next; next = parseExcerpt(rows, index + 1)) {
      excerpts.push(next)
      index += next.lines.length + 1
    }
    records.set(path, { excerpts, toEnd: rows[index] === END })
  }
  return records
}

export const hasRecord = (text: string): boolean => text.includes("[dcp record of ")
