// The few lines of finished work that outlast every shrinking and summary.

import type { Message } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { type Place, placeID, placeRef, placesIn } from "../ledger/places.ts"
import { speaker } from "./digest.ts"
import { handlesOf } from "./handles.ts"

/** By `placeID`, the titles of the texts that were briefs. */
export type BriefTitles = ReadonlyMap<string, string>

export interface LastingLine {
  place: Place
  text: string
}

export function lastingLines(messages: readonly Message[], ledger: Ledger, titles: BriefTitles): LastingLine[] {
  return messages.flatMap(placesIn).flatMap((place) => {
    const { call } = place
    const title = titles.get(placeID(place))
    const said = [...(title ? [`"${title}"`] : []), ...(call ? handlesOf(call) : [])]
    return said.length
      ? { place, text: `${placeRef(ledger, place)} ${call?.title ?? speaker(place.message)} -> ${said.join(", ")}` }
      : []
  })
}
