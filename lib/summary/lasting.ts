// The few lines of finished work that outlast every shrinking and summary.

import { AUTHORS } from "../conversation/authors.ts"
import { type Call, exitCode } from "../conversation/call.ts"
import type { Message } from "../conversation/message.ts"
import { type Place, soleAuthor } from "../conversation/passages.ts"
import { placeID, placesIn } from "../ledger/places.ts"
import { clipMiddle, oneLine } from "../text/clip.ts"
import { memoize } from "../text/memo.ts"
import { deedRow } from "./command-finding.ts"
import { handlesOf } from "./handles.ts"
import { rowsOf } from "./quoting.ts"

/** By `placeID`, the titles of the texts that were briefs. */
export type BriefTitles = ReadonlyMap<string, string>

export interface LastingLine {
  place: Place
  /** Why it lasts, the best reason first: a later call must quote it; it changed the world, or was a brief; it may have. */
  kind: "handle" | "certain" | "possible"
  text: string
}

/** In characters. A call that only may have changed something gets less. */
const SAID_LENGTH = { certain: 160, possible: 60 }
const POSSIBLE_TITLE_LENGTH = 90

/** Repeats of a call share the line of the last. If the first said something else, as a measurement does, that is there too. */
export function lastingLines(messages: readonly Message[], titles: BriefTitles): LastingLine[] {
  const byCall = new Map<string, { place: Place; first?: Call; times: number }>()
  for (const place of messages.flatMap((message): Place[] | Place =>
    message.calls.length ? placesIn(message).slice(1) : { message },
  )) {
    const { call } = place
    if (!(call && mayHaveActed(call)) && !(titles.size && titles.has(placeID(place)))) continue
    const id = call ? call.signature + handlesOf(call).join() : place.message.key
    const { first = call, times = 0 } = byCall.get(id) ?? {}
    byCall.delete(id)
    byCall.set(id, { place, first, times: times + 1 })
  }
  return [...byCall.values()].map(({ place, first, times }) => {
    const { kind, text } = place.call
      ? callLine(place.call)
      : { kind: "certain" as const, text: AUTHORS[soleAuthor(place.message)] }
    const title = titles.get(placeID(place))
    const before = first && place.call && said(first) !== said(place.call) ? said(first) : ""
    const repeats = times > 1 ? ` (the last of ${times} such calls${before && `; the first said: ${before}`})` : ""
    const notes = `${title ? `: "${title}"` : ""}${repeats}`
    return {
      place,
      kind: title && kind === "possible" ? "certain" : kind,
      text: `${text}${notes}`,
    }
  })
}

const mayHaveActed = ({ effect }: Call): boolean => effect === "outside" || effect === "unknown"

const certaintyOf = ({ effect }: Call): "certain" | "possible" => (effect === "outside" ? "certain" : "possible")

/** Of a long output from an unknown one, no line is telling. */
const said = memoize((call: Call): string => {
  const { rows } = rowsOf(call.output)
  const isTelling = call.failed || certaintyOf(call) === "certain" || (mayHaveActed(call) && rows.length === 1)
  return isTelling ? oneLine((exitCode(call) ? rows.at(-1) : deedRow(rows)) ?? "", SAID_LENGTH[certaintyOf(call)]) : ""
})

/** For a line that has no room for the host's own note on where the rest is. */
export const cutMark = ({ cutNotes }: Call): string => (cutNotes.length ? "output truncated" : "")

const callLine = memoize((call: Call): Pick<LastingLine, "kind" | "text"> => {
  const [certainty, words] = [certaintyOf(call), said(call)]
  const status = call.failed ? "FAILED" : exitCode(call) === undefined ? "" : `exit ${exitCode(call)}`
  const handles = handlesOf(call)
  const outcome = [status, words, ...handles.filter((handle) => !words.includes(handle)), cutMark(call)]
    .filter(Boolean)
    .join(", ")
  const title = certainty === "possible" ? clipMiddle(call.title, POSSIBLE_TITLE_LENGTH) : call.title
  return { kind: handles.length ? "handle" : certainty, text: outcome ? `${title} -> ${outcome}` : title }
})
