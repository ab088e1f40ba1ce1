// Handles, and what was done outside the files: a line for each.

import type { Message } from "../../conversation/message.ts"
import type { Source } from "../../conversation/passages.ts"
import { sourcesAt } from "../../conversation/passages.ts"
import type { Piece } from "../../pipeline/view.ts"
import type { LastingLine } from "../../summary/lasting.ts"
import { lastingLines } from "../../summary/lasting.ts"
import { addUnder } from "../../text/values.ts"
import type { CarriedItem } from "./item.ts"

const WHY = "it says what was done outside the files"
const SUREST_FIRST: readonly LastingLine["kind"][] = ["handle", "certain", "possible"]

/** Those in these messages and those that a handoff brought, the most worth keeping first. */
export function deedsIn(messages: readonly Message[], handedOn: readonly Source[]): CarriedItem[] {
  const lines = lastingLines(messages, new Map())
  // One post among a hundred runs of a script is the line to keep.
  const program = ({ place }: LastingLine): string => place.call?.title.replace(/\d+/g, "").split(" ", 3).join() ?? ""
  const alike = new Map<string, LastingLine[]>()
  for (const line of lines) addUnder(alike, program(line), line)
  const doubt = (line: LastingLine): number =>
    SUREST_FIRST.indexOf(line.kind) + (line.kind === "possible" ? (alike.get(program(line))?.length ?? 0) : 0)
  const own = lines.flatMap((line) =>
    sourcesAt(line.place)
      .slice(0, 1)
      .map((source) => ({
        doubt: doubt(line),
        piece: { ...source, line: { kind: "deed", text: line.text } } as Piece,
      })),
  )
  return [...handedOn.map((piece) => ({ doubt: SUREST_FIRST.indexOf("certain"), piece })), ...own]
    .reverse()
    .sort((a, b) => a.doubt - b.doubt)
    .map(({ piece }) => ({ kind: "deed", pieces: [piece], why: WHY }))
}
