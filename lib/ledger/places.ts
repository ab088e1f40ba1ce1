import type { Message } from "../conversation/message.ts"
import type { Place } from "../conversation/passages.ts"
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
