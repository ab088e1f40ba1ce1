import type { Message } from "../conversation/message.ts"
import type { Place, Source } from "../conversation/passages.ts"
import type { Copy } from "./entries.ts"
import { callSlot, type Ledger, refFor, TEXT_SLOT } from "./ledger.ts"

/** Where in its message a place is, as the journal stores it. */
export const slotOf = ({ message, call }: Place): number => (call ? callSlot(message.calls.indexOf(call)) : TEXT_SLOT)

export const slotID = (key: string, slot: number): string => `${key} ${slot}`

/** The same for a place in the history and in the view, which may hold different copies of one message. */
export const placeID = (place: Place): string => slotID(place.message.key, slotOf(place))

export const placeRef = (ledger: Ledger, { message, call }: Place): string =>
  refFor(ledger, message, call && message.calls.indexOf(call))

export const placesIn = (message: Message): Place[] => [
  { message },
  ...message.calls.map((call) => ({ message, call })),
]

export const sourceID = (source: Source): string => `${placeID(source)} ${source.index}`

export const copyID = ({ message, call, passage }: Copy): string => `${slotID(message, call)} ${passage}`

export const isSameCopy = (a: Copy, b: Copy): boolean =>
  copyID(a) === copyID(b) &&
  a.line?.text === b.line?.text &&
  `${a.ranges}` === `${b.ranges}` &&
  a.answered === b.answered

export const areSameCopies = (a: readonly Copy[] = [], b: readonly Copy[] = []): boolean =>
  a.length === b.length && a.every((copy, index) => isSameCopy(copy, b[index] as Copy))

export const allCopies = ({ decisions }: Ledger): Copy[] => [...decisions.copies.values()].flat()

export const isPinned = ({ decisions, pinnedResults }: Ledger, place: Place): boolean =>
  decisions.pins.has(place.message.key) || pinnedResults.has(placeID(place))
