// The one list of what is carried: what the work goes by, and so must outlast a summary, opencode's compaction and a
// handoff. No model has a say in it. It has one budget, of which briefs give way first and pins last.

import type { Call } from "../../conversation/call.ts"
import { type Conversation, hasTextBy, isPrompt, type Message } from "../../conversation/message.ts"
import { type Source, sourcesAt } from "../../conversation/passages.ts"
import { type EstimatedTokens, sum } from "../../conversation/tokens.ts"
import { toEstimatedTokens, toProviderTokens } from "../../cost/calibration.ts"
import type { Block, Ledger } from "../../ledger/ledger.ts"
import { placeID, sourceID } from "../../ledger/places.ts"
import { activeBlocks, existsIn } from "../../pipeline/sync.ts"
import type { Piece } from "../../pipeline/view.ts"
import { firstThatFit, thoseThatFit } from "../../text/fit.ts"
import { plural } from "../../text/format.ts"
import { memoize } from "../../text/memo.ts"
import { HANDED_OFF } from "../briefs/signs.ts"
import { standingBriefs } from "../briefs/standing.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { CARRIED } from "../tuning.ts"
import { withAmendments } from "./amendments.ts"
import { deedsIn } from "./deeds.ts"
import { type CarriedItem, inOrder, type Kind, pieceTokens, remark, STAYS_IN_PLACE } from "./item.ts"
import { noteItems, pinnedItems } from "./pins.ts"
import { protectedIn, wordsIn } from "./words.ts"

export interface CarriedList {
  /** From the item that gives way last to the one that gives way first. */
  kept: CarriedItem[]
  /** What there was no room for, and the briefs whose work is over. */
  left: CarriedItem[]
}

/**
 * `replaced` are the messages that a summary, a compaction or a handoff stands for. Only those need their words and
 * deeds carried, since a prompt in view speaks for itself and a digest has its own lines.
 */
export function listFor(snapshot: Snapshot, replaced: Conversation, summaries: readonly Block[]): CarriedList {
  const { ledger, config } = snapshot
  const history = historyOf(snapshot)
  const isWanted = (source: Source): boolean =>
    !ledger.dismissed.has(placeID(source)) && !ledger.dismissed.has(sourceID(source))
  const wanted = (items: readonly CarriedItem[]): CarriedItem[] => items.filter(({ pieces }) => pieces.some(isWanted))
  const handedOn = handedOnIn(history).filter(isWanted)
  const inherited = (kind: Kind): CarriedItem[] =>
    handedOn.flatMap((piece) =>
      piece.passage.handedOn?.kind === kind ? { kind, pieces: [piece], why: HANDED_OFF.why } : [],
    )
  const among = new Set(replaced)
  const briefs = standingBriefs(snapshot)

  const sizeOf = memoize(({ pieces }: CarriedItem) =>
    sum(
      withAmendments(snapshot, pieces, () => false, new Map()),
      pieceTokens,
    ),
  )
  const spans = config.compress.protectTags ? wanted(history.flatMap(protectedIn)) : []
  const pins = [...pinnedItems(snapshot), ...inherited("pin"), ...spans.reverse(), ...inherited("protected")]
  const budget = budgetFor(snapshot, sum(pins, sizeOf))
  const kept = [...pins, ...noteItems(snapshot, summaries), ...inherited("note")]
  const left = [...briefs.over]
  let room = budget
  /** Says whether all of them fitted. */
  function admit(items: readonly CarriedItem[], choose: typeof thoseThatFit, most = room): boolean {
    const fitting = new Set(choose(items, Math.min(most, room), sizeOf))
    for (const item of items) (fitting.has(item) ? kept : left).push(item)
    room -= sum(fitting, sizeOf)
    return fitting.size === items.length
  }

  admit(standingOrders(history, among), thoseThatFit)
  // A prompt may overrule any text before it, so none of those stays once it has gone.
  const hasAllWords = admit(
    wanted([...inherited("words"), ...wordsIn(snapshot, history, among)]).reverse(),
    firstThatFit,
  )
  const deeds = deedsIn(
    snapshot,
    replaced,
    inherited("deed").flatMap(({ pieces }) => pieces),
  )
  admit(wanted(deeds.major), thoseThatFit, budget * CARRIED.shareForDeeds)
  admit(wanted(deeds.minor), thoseThatFit, CARRIED.forMinorDeeds)
  const current = wanted(briefs.current)
  admit(
    current.filter(({ kind }) => kind !== "guess"),
    thoseThatFit,
    hasAllWords ? room : 0,
  )
  admit(
    current.filter(({ kind }) => kind === "guess"),
    thoseThatFit,
    hasAllWords ? budget * CARRIED.shareForGuesses : 0,
  )
  return { kept, left }
}

function budgetFor({ limits, calibration }: Snapshot, pinned: EstimatedTokens): EstimatedTokens {
  const room = Math.max(0, limits.max - calibration.frame - toProviderTokens(calibration, pinned))
  return toEstimatedTokens(calibration, Math.min(CARRIED.mostTokens, room * CARRIED.shareOfRoom))
}

const handedOnBy = memoize((message: Message): Source[] =>
  sourcesAt({ message }).filter(({ passage }) => passage.handedOn),
)

export const handedOnIn = (history: Conversation): Source[] => history.filter(isPrompt).flatMap(handedOnBy)

/** The host's latest word on the mode, and what is open on the latest to-do list. */
function standingOrders(history: Conversation, among: ReadonlySet<Message>): CarriedItem[] {
  const isTodos = ({ action, failed }: Call): boolean => action.kind === "todo" && action.items !== undefined && !failed
  const announcement = history.findLast((message) => hasTextBy(message, "mode"))
  const step = history.findLast(({ calls }) => calls.some(isTodos))
  const todos = step
    ? sourcesAt({ message: step, call: step.calls.findLast(isTodos) }).filter(
        ({ passage }) => passage.text && among.has(step),
      )
    : handedOnIn(history).filter(({ passage }) => passage.handedOn?.kind === "todos")
  const items: CarriedItem[] = [
    {
      kind: "mode",
      pieces: announcement ? sourcesAt({ message: announcement }) : [],
      why: "it says which mode this is",
    },
    { kind: "todos", pieces: todos.map((piece) => ({ ...piece })), why: "it has open to-dos" },
  ]
  return items.filter(({ pieces }) => pieces.length)
}

/** Those that a native compaction took, and those under a summary. */
export const replacedIn = memoize((snapshot: Snapshot): Conversation => {
  const { conversation, earlier, coverage } = snapshot
  const summaries = activeBlocks(coverage).filter(({ origin }) => origin !== "digest")
  if (!earlier && !summaries.length) return []
  const summarised = existsIn(summaries.flatMap(({ id }) => coverage.members(id)))
  const isListed = existsIn(conversation)
  return historyOf(snapshot).filter(({ key }) => !isListed(key) || (summarised(key) && coverage.hidden.has(key)))
})

export const carriedList = memoize((snapshot: Snapshot) =>
  listFor(snapshot, replacedIn(snapshot), activeBlocks(snapshot.coverage)),
)

/** What the list would hold of these messages, were a summary to replace them. A summary does not free that. */
export function carriedFrom(snapshot: Snapshot, messages: Conversation): EstimatedTokens {
  const { kept } = listFor(snapshot, messages, [])
  const isAmong = existsIn(messages)
  const comesBack = (kind: Kind, { passage }: Piece): boolean =>
    passage.handedOn !== undefined || !(kind === "note" || STAYS_IN_PLACE.has(kind))
  const pieces = kept.flatMap(({ kind, pieces }) => pieces.filter((piece) => comesBack(kind, piece)))
  return sum(pieces, (piece) => (isAmong(piece.message.key) ? pieceTokens(piece) : 0))
}

const MOST_NAMED = 12

/** A line for each of the latest briefs that are left out, one for the words, and one for the deeds. */
export function leftOutLines(
  left: readonly CarriedItem[],
  isGone: (piece: Piece) => boolean,
  ledger: Ledger,
  refOf: (source: Source) => string,
): Piece[] {
  const gone = left.flatMap(({ kind, title, pieces }) =>
    pieces
      .filter(isGone)
      .slice(-1)
      .map((piece) => ({ kind, title, piece })),
  )
  function lineOn(kind: Kind, what: (count: number) => string): Piece[] {
    const pieces = inOrder(
      ledger,
      gone.flatMap((one) => (one.kind === kind ? one.piece : [])),
    )
    const refs = pieces.map(refOf)
    const span = refs.length > MOST_NAMED ? `${refs[0]} to ${refs.at(-1)}` : refs.join(", ")
    return pieces.slice(-1).map((last) => remark(last, `Left out: ${what(refs.length)}, in ${span}.`))
  }
  const briefs = gone.flatMap(({ kind, title, piece }) =>
    title && kind !== "guess" ? remark(piece, `Left out: ${refOf(piece)}, "${title}".`) : [],
  )
  return [
    ...lineOn("words", () => "what the user said"),
    ...lineOn("deed", (count) => `${plural(count, "call")} that may have acted outside the files`),
    ...inOrder(ledger, briefs).slice(-MOST_NAMED),
  ]
}
