// Brings briefs and pins back into view, word for word, when their own messages cannot come back: after a native
// compaction, or without breaking the cache.

import { is, isOurs } from "../conversation/call.ts"
import { stubLine } from "../conversation/markers.ts"
import { type Message, messageProse } from "../conversation/message.ts"
import type { Place } from "../conversation/passages.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import type { Copy, Entry } from "../ledger/entries.ts"
import { ATTACHMENTS_SLOT, COPIED, hasPruned, refNumber, stubAt } from "../ledger/ledger.ts"
import { placeID, placeRef, placesIn, slotID, slotOf } from "../ledger/places.ts"
import { copyText } from "../pipeline/inject.ts"
import { type Item, isShown, type Shown } from "../pipeline/view.ts"
import { briefTitles, standingBriefs } from "./briefs/budget.ts"
import { titleOf } from "./briefs/shapes.ts"
import { lastingWithinBudget } from "./lasting.ts"
import { emptyPlan, type Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import type { Reach } from "./retention/levels.ts"
import { pinnedPlaces } from "./retention/pinned-files.ts"
import { historyOf, type Snapshot } from "./snapshot.ts"

export type CopiesEntry = Extract<Entry, { type: "copies" }>

export function sourceOf(snapshot: Snapshot, copy: Copy): Place | undefined {
  const message = historyOf(snapshot).findLast(({ key }) => key === copy.message)
  return message && placesIn(message).find((place) => slotOf(place) === copy.call)
}

/** All that the user has pinned, wherever in the history it is. */
export const allPinned = (snapshot: Snapshot): Place[] => [
  ...pinnedPlaces(snapshot),
  ...(snapshot.ledger.decisions.pins.size ? historyOf(snapshot) : [])
    .filter(({ key }) => snapshot.ledger.decisions.pins.has(key) && !snapshot.ledger.pinsForFiles.has(key))
    .flatMap(placesIn),
]

/** The key of the first message from a compaction's summary on that text can be added to with no turn of its own. */
export function placeAfterCompaction({ conversation, earlier }: Snapshot): string | undefined {
  const start = conversation[1]?.checkpoint && conversation[1].role === "assistant" ? 2 : 0
  const takesText = ({ role, calls }: Message): boolean => role === "user" || calls.some(({ hostOwned }) => !hostOwned)
  return earlier && conversation.find((message, index) => index >= start && takesText(message))?.key
}

/** What this request should bring back, if anything. `fresh` are the messages that it is the first to send. */
export function dueCopies(snapshot: Snapshot, fresh: readonly Message[]): CopiesEntry | undefined {
  const { conversation, ledger, earlier } = snapshot
  const after = placeAfterCompaction(snapshot)
  if (earlier && after !== undefined && ledger.carriedThrough.get(earlier.checkpoint) !== after) {
    const { checkpoint } = earlier
    const entry = planCopies(
      snapshot,
      [...standingBriefs(snapshot).flatMap(({ parts }) => parts), ...allPinned(snapshot)],
      after,
    )
    return {
      ...entry,
      copies: [...entry.copies, ...lastingCopy(snapshot, checkpoint, after)],
      carried: { checkpoint, after },
    }
  }
  const last = conversation.at(-1)
  if (!last || !fresh.includes(last) || !(hasPruned(ledger) || earlier)) return undefined
  const calledFor = standingBriefs(snapshot).filter(
    ({ since, standing }) => standing !== "likely" && fresh.includes(since),
  )
  // A brief's older parts do not come back merely because the model has read another part of it.
  const parts = calledFor.flatMap(({ parts, since }) => (parts.some(({ message }) => message === since) ? [] : parts))
  const entry = planCopies(snapshot, parts, last.key)
  return entry.copies.length ? entry : undefined
}

/** Copies of those of `places` that are not in view whole, in the order of their refs, to follow the message `after`. */
export function planCopies(snapshot: Snapshot, places: readonly Place[], after: string): CopiesEntry {
  const { ledger, view } = snapshot
  const entry: CopiesEntry = { type: "copies", copies: [], stubs: [] }
  if (!places.length) return entry
  const shown = new Map(view.filter(isShown).map((item) => [item.message.key, item]))
  const copied = new Set(
    view.flatMap((item) => (!isShown(item) && item.copy?.text ? slotID(item.copy.message, item.copy.call) : [])),
  )
  const order = (place: Place): number => (refNumber(ledger, place.message) ?? 0) + slotOf(place) / 1000

  for (const place of places.toSorted((a, b) => order(a) - order(b))) {
    const { message, call } = place
    const [item, slot] = [shown.get(message.key), slotOf(place)]
    const text = wordForWord(place)
    if (!text || copied.has(placeID(place)) || (item && isWholeIn(item, place))) continue
    copied.add(placeID(place))
    const title = call?.title ?? `"${titleOf(text)}"`
    entry.copies.push({ message: message.key, call: slot, after, title, text })
    const isCut = item && !stubAt(ledger, message.key, slot)
    if (isCut)
      entry.stubs.push({
        message: message.key,
        call: slot,
        reason: COPIED,
        output: stubLine(placeRef(ledger, place), "copied whole above"),
      })
  }
  return entry
}

/** opencode 2 cuts the results, and drops the attached files, in the tail that it keeps through a compaction. */
export function isWholeIn(item: Shown, { message, call }: Place): boolean {
  if (!call) return item.shortened === undefined && item.message.texts.length === message.texts.length
  const view = item.calls[message.calls.indexOf(call)]
  return view?.call.output === call.output && view.output === undefined && !view.input
}

/** Empty for what text cannot stand for, such as an image. */
export function wordForWord({ message, call }: Place): string {
  if (!call) return messageProse(message).trim() && ` ${messageProse(message)}`
  if (call.media.length || isOurs(call)) return ""
  const content = is(call, "change", "plan") ? `${call.argumentsText}\n${call.output}` : call.output
  return `${call.title}\n${content}`
}

/** A compaction's summary may leave out a job's id, so what outlasts our own summaries outlasts that one too. */
function lastingCopy(snapshot: Snapshot, checkpoint: string, after: string): Copy[] {
  const gone = snapshot.earlier?.messages.filter(({ key }) => !snapshot.coverage.exists(key)) ?? []
  const carried = new Set(standingBriefs(snapshot).flatMap(({ parts }) => parts.map(placeID)))
  const formerBriefs = new Map([...briefTitles(snapshot)].filter(([place]) => !carried.has(place)))
  const text = lastingWithinBudget(snapshot, gone, formerBriefs).join("\n")
  const title = "what was on record before the compaction"
  return text ? [{ message: checkpoint, call: ATTACHMENTS_SLOT, after, title, text }] : []
}

/** Leaves a line that says what the copy was. */
export function planDropCopy(snapshot: Snapshot, item: Item, reach: Reach): Plan {
  if (isShown(item) || item.copy?.text === undefined || !reach(assess(snapshot).copy(item.copy))) return emptyPlan()
  const left = { ...item.copy, text: undefined }
  return {
    ...emptyPlan(),
    copies: [left],
    freed: estimateTokens(item.text) - estimateTokens(copyText(left, snapshot.ledger)),
  }
}
