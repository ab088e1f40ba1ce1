// What the user has put on the list: pins and notes.

import { writtenBy } from "../../conversation/authors.ts"
import { isOurs, isShownAgain } from "../../conversation/call.ts"
import type { Message } from "../../conversation/message.ts"
import { type Source, sourcesAt } from "../../conversation/passages.ts"
import { resolvePath } from "../../conversation/paths.ts"
import type { Entry } from "../../ledger/entries.ts"
import { type Block, refNumber } from "../../ledger/ledger.ts"
import { isPinned, placesIn, slotOf, sourceID } from "../../ledger/places.ts"
import { originalsOf } from "../../pipeline/copies.ts"
import { isUndone } from "../../pipeline/sync.ts"
import { matchesPath } from "../../text/wildcard.ts"
import { timelineOf } from "../retention/timeline.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { isChange } from "./amendments.ts"
import { type CarriedItem, type Kind, STAYS_IN_PLACE } from "./item.ts"

/** By the path of each file that matches: its last whole text, and the parts of it that were read since. */
export function latestContent(snapshot: Snapshot, patterns: Iterable<string>): Map<string, Source[]> {
  const { workspace } = snapshot
  const wanted = [...patterns]
  const latest = new Map<string, Source[]>()
  for (const { path: name, source } of wanted.length ? timelineOf(historyOf(snapshot)).allUses() : []) {
    const path = resolvePath(workspace, name)
    if (source.call?.hostOwned || !wanted.some((pattern) => matchesPath(pattern, path, workspace.root))) continue
    const known = latest.get(path) ?? []
    // A change comes along with the text that it amends. Where no text is known, it is all that there is.
    if (!isChange(source) || known.every(isChange)) latest.set(path, withText(known, source))
  }
  return latest
}

/** The texts that show a file, once this one has come too. */
export const withText = (known: readonly Source[], source: Source): Source[] =>
  source.passage.does === "replaces"
    ? [source]
    : [...known.filter(({ call }) => !(call && source.call && isShownAgain(call, source.call))), source]

/** Of a handoff, the to-dos, the notes and the account of the work go out of date, whatever is pinned. */
const isPinnable = ({ passage: { handedOn } }: Source): boolean =>
  !handedOn || STAYS_IN_PLACE.has(handedOn.kind as Kind)

export function pinnedItems(snapshot: Snapshot): CarriedItem[] {
  const { ledger } = snapshot
  const files = [...latestContent(snapshot, ledger.pinnedFiles).values()]
  const places = ledger.decisions.pins.size + ledger.pinnedResults.size ? historyOf(snapshot).flatMap(placesIn) : []
  return [
    ...files.map((pieces): CarriedItem => ({ kind: "pin", pieces, why: PINNED_FILE })),
    ...places.flatMap((place): CarriedItem | [] =>
      isPinned(ledger, place) && !(place.call && isOurs(place.call))
        ? { kind: "pin", pieces: sourcesAt(place).filter(isPinnable), why: "you pinned it" }
        : [],
    ),
  ]
}

export const PINNED_FILE = "you pinned its file"

/** Standing notes, and corrections of the summaries that are not `inView`. */
export function noteItems(snapshot: Snapshot, inView: readonly Block[]): CarriedItem[] {
  const { ledger, conversation, earlier, coverage } = snapshot
  const originals = originalsOf(conversation, earlier)
  /** The message that a note followed may have been undone since. */
  function lastBefore(key = ""): Message | undefined {
    const [history, position] = [historyOf(snapshot), ledger.messages.get(key)?.ref ?? 0]
    return history.findLast((message) => (refNumber(ledger, message) ?? ledger.nextRef) < position) ?? history[0]
  }
  const shown = inView.flatMap(({ notes = [] }) => notes)
  const corrections = [...ledger.decisions.blocks.values()]
    .filter((block) => block.notes?.length && !isUndone(block, ledger, (key) => originals(key) !== undefined))
    .filter(({ id }) => coverage.states.get(id) !== "restored")
    .flatMap(({ notes = [], anchor }) =>
      notes.map((text) => [text, { text, after: anchor, kind: "correction" as const }] as const),
    )
  const notes = [...new Map(corrections).values(), ...ledger.notes.map((note) => ({ ...note, kind: "note" as const }))]
  return notes.flatMap(({ text, after, kind }) => {
    const message = originals(after ?? "") ?? lastBefore(after)
    if (!message || (kind === "correction" && shown.includes(text))) return []
    const piece = { message, index: 0, passage: writtenBy("user", text), line: { kind, text } }
    return { kind: "note", pieces: [piece], why: "it is your note" }
  })
}

/** For a pin on one result, or one that a handoff brought. */
export const unpinning = (source: Source): Entry =>
  source.passage.handedOn
    ? { type: "dismiss", places: [sourceID(source)] }
    : { type: "pin", message: source.message.key, call: slotOf(source), pinned: false }
