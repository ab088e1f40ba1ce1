// Handles, and what was done outside the files: a line for each.

import type { Call } from "../../conversation/call.ts"
import type { Message } from "../../conversation/message.ts"
import { sourcesAt } from "../../conversation/passages.ts"
import { shortPaths } from "../../conversation/paths.ts"
import type { Piece } from "../../pipeline/view.ts"
import { type LastingLine, lastingLines } from "../../summary/lasting.ts"
import { memoize } from "../../text/memo.ts"
import { addUnder } from "../../text/values.ts"
import { timelineOf } from "../retention/timeline.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { TASK_SHIFTS } from "../tuning.ts"
import type { CarriedItem } from "./item.ts"

const WHY = "it says what was done outside the files"

const programOf = memoize(({ title }: Call): string =>
  title
    .replace(/[\d…] ?/g, "")
    .split(" ", 3)
    .join(),
)

export interface Deeds {
  /** Handles, and what surely acted, unless it was routine in work that is over. */
  major: CarriedItem[]
  minor: CarriedItem[]
}

/** Those in these messages and those that a handoff brought, the most worth keeping first. */
export function deedsIn(snapshot: Snapshot, messages: readonly Message[], handedOn: readonly Piece[]): Deeds {
  const timeline = timelineOf(historyOf(snapshot))
  const lines = lastingLines(messages, new Map()).reverse()
  // One post among a hundred runs of a script is the line to keep.
  const program = ({ place }: LastingLine): string => (place.call ? programOf(place.call) : "")
  const alike = new Map<string, LastingLine[]>()
  for (const line of lines) addUnder(alike, program(line), line)
  const times = (line: LastingLine): number => alike.get(program(line))?.length ?? 0
  const isPast = ({ place }: LastingLine): boolean =>
    timeline.now.shift - timeline.at(place.message).shift >= TASK_SHIFTS
  const isMajor = (line: LastingLine): boolean => line.kind !== "possible" && !(times(line) > 2 && isPast(line))

  const pieceOf = ({ place, text }: LastingLine): Piece[] =>
    sourcesAt(place)
      .slice(0, 1)
      .map((source) => ({ ...source, line: { kind: "deed", text: shortPaths(snapshot.workspace, text) } }))
  const itemOf = (piece: Piece): CarriedItem => ({ kind: "deed", pieces: [piece], why: WHY })
  const isHandle = ({ kind }: LastingLine): number => Number(kind === "handle")
  const major = lines.filter(isMajor).sort((a, b) => isHandle(b) - isHandle(a))
  const minor = lines.filter((line) => !isMajor(line)).sort((a, b) => times(a) - times(b))
  return {
    major: [...major.flatMap(pieceOf), ...handedOn.toReversed()].map(itemOf),
    minor: minor.flatMap(pieceOf).map(itemOf),
  }
}
