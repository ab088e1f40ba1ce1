// Shows again, as copies, whatever is carried and has left the view, and whatever amends a text that is in view. It
// runs after every change to the view, so no way of pruning has to think of either.

import { stubLine } from "../../conversation/markers.ts"
import { isPrompt, type Message } from "../../conversation/message.ts"
import { filesIn, type Source } from "../../conversation/passages.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { sum } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { coldCause, firstChange } from "../../cost/forecast.ts"
import type { CarryEntry, Copy, Stub } from "../../ledger/entries.ts"
import { COPIED, hasPruned, isUnsent, refNumber, stubAt } from "../../ledger/ledger.ts"
import { allCopies, placeRef, slotOf, sourceID } from "../../ledger/places.ts"
import { sourceRef } from "../../pipeline/copies.ts"
import { existsIn } from "../../pipeline/sync.ts"
import { type Item, isShown, type Piece, type Shown, viewTokens } from "../../pipeline/view.ts"
import { distinct } from "../../text/values.ts"
import { type Brief, findBriefs } from "../briefs/finder.ts"
import { emptyPlan, type Plan } from "../plan.ts"
import { assess } from "../retention/assess.ts"
import type { Reach } from "../retention/classes.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"
import { planStubs, type StubReason } from "../stubs.ts"
import { amended, amendmentsTo, type Disk, isChange, isFileText, whatReplaced, withAmendments } from "./amendments.ts"
import { inViewOf, looseLines, textsInPlace } from "./in-view.ts"
import { inOrder, pieceTokens } from "./item.ts"
import { carriedList, leftOutLines, replacedIn } from "./list.ts"

/** After a decision, a native compaction, an undo or a deletion, a prompt that calls for a brief again, or a lost cache. */
export function areCopiesDue(snapshot: Snapshot, now: number): boolean {
  const { conversation, earlier, ledger, view } = snapshot
  const { carried } = ledger
  // With no history to take them from, the copies stay as they are.
  if (!conversation.length || (conversation[0]?.checkpoint && !earlier)) return false
  if (!carried || carried.isDue || carried.checkpoint !== earlier?.checkpoint) return true
  if (!hasPruned(ledger) && !earlier && !ledger.notes.length) return false
  if (ledger.decisions.copies.size && carried.newest !== conversation.at(-1)?.key && coldCause(snapshot, now))
    return true
  const isNewest = ({ key }: Message): boolean => key === carried.newest
  if (
    !conversation.findLast(isNewest) ||
    view.filter((item) => !isShown(item) && item.copy).length < allCopies(ledger).length
  )
    return true
  const last = conversation.at(-1)
  const isCalledFor = ({ since, pieces }: Brief): boolean =>
    since === last && pieces.some(({ message }) => message !== last)
  return last !== undefined && isPrompt(last) && !isNewest(last) && findBriefs(historyOf(snapshot)).some(isCalledFor)
}

/** The files whose text the view has, or may get. */
export function filesToCheck(snapshot: Snapshot): string[] {
  const texts = [
    ...textsInPlace(snapshot),
    ...carriedList(snapshot).kept.flatMap(({ pieces }) => pieces.filter(isFileText)),
  ]
  return distinct(texts.flatMap(filesIn).map((path) => resolvePath(snapshot.workspace, path)))
}

/** Says of a message's key whether the provider has the view cached up to there and beyond. */
function cachedPart(snapshot: Snapshot, now: number): (key: string) => boolean {
  const { conversation, view, ledger } = snapshot
  if (coldCause(snapshot, now) || !ledger.carried) return () => false
  const change = firstChange(snapshot, ledger.rewritten)
  // What has left the view just before the first change was a part of that change.
  const [lastSame, changed] = change < 0 ? [] : [view[change - 1]?.message, view[change]?.message]
  const isChanged = (message: Message, index: number): boolean =>
    message === changed || (change >= 0 && conversation[index - 1] === lastSame)
  const end = conversation.findIndex((message, index) => isChanged(message, index) || isUnsent(ledger, message))
  return existsIn(conversation.slice(0, end < 0 ? undefined : end))
}

export function planCopies(snapshot: Snapshot, disk: Disk, now: number): CarryEntry {
  const { conversation, earlier, ledger, view, limits, calibration, requestTokens } = snapshot
  const { kept, left } = carriedList(snapshot)
  const isCached = cachedPart(snapshot, now)
  const isInPlace = (piece: Piece): boolean => !piece.line && inViewOf(snapshot)(piece)

  // 1. What is in the cached part of the view stays as it is, short of a note that the user has withdrawn.
  const listed = kept.flatMap(({ pieces }) => pieces)
  const isWithdrawn = (piece: Piece): boolean => isNote(piece) && !listed.some((one) => pieceID(one) === pieceID(piece))
  const before = view.flatMap((item) =>
    !isShown(item) && item.copy && item.piece ? { ...item, copy: item.copy, piece: item.piece } : [],
  )
  const staying = before.filter(({ copy, piece }) => isCached(copy.after) && !isWithdrawn(piece) && !isInPlace(piece))
  const copied = new Set(staying.map(({ piece }) => pieceID(piece)))
  const isInView = (piece: Piece): boolean => copied.has(pieceID(piece)) || isInPlace(piece)

  const added: Piece[] = []
  const stubs: Stub[] = []
  let room = toEstimatedTokens(calibration, limits.hardLimit - requestTokens) + viewTokens(before) - viewTokens(staying)
  /** Says whether there was room. A pin needs none, since it is released if it fills the window. */
  function add(pieces: readonly Piece[], isPin = false): boolean {
    const missing = pieces.filter(
      (piece) => !isInView(piece) && (piece.line || piece.passage.text.trim()) && !piece.call?.media.length,
    )
    const size = sum(missing, pieceTokens)
    if (size > 0 && size > room && !isPin) return false
    room -= size
    added.push(...missing)
    for (const piece of missing) if (!piece.ranges) copied.add(pieceID(piece))
    return true
  }

  // 2. The list, each text with what amended it.
  const missing = kept.filter(({ pieces }) => !pieces.every(isInView))
  const unfitted = missing.findIndex(
    ({ kind, pieces }) =>
      !add(
        withAmendments(
          snapshot,
          pieces.filter((piece) => !isInView(piece)),
          isInView,
          disk,
        ),
        kind === "pin",
      ),
  )
  const gone = [...left, ...(unfitted < 0 ? [] : missing.slice(unfitted))]

  // 3. A file's text that is in view anyway gets its later changes, or goes.
  const listedIDs = new Set(listed.map(sourceID))
  for (const text of [...textsInPlace(snapshot), ...staying.map(({ piece }) => piece).filter(isFileText)]) {
    const isFree = !isCached(text.message.key) && isInPlace(text)
    const amendments = amendmentsTo(snapshot, text, isInView, isFree ? disk : new Map())
    const pieces = amended(text, amendments)
    const isWorthIt = listedIDs.has(sourceID(text)) || sum(amendments.changes, pieceTokens) < pieceTokens(text)
    const stub =
      isFree && (amendments.fate || !isWorthIt)
        ? stubsFor(snapshot, text, amendments.fate === "deleted" ? "deleted" : "changed")
        : []
    stubs.push(...stub)
    if (!stub.length && !add(pieces)) add(amended(text, { changes: [], fate: "rewritten" }), true)
  }

  add(withAmendments(snapshot, staying.map(({ piece }) => piece).filter(isChange), isInView, disk))
  for (const { source, lines } of looseLines(snapshot)) {
    const amendments = amendmentsTo(snapshot, source, isInView, new Map())
    add(amendments.fate ? amended(source, amendments) : whatReplaced(lines, amendments.changes))
  }

  // 4. A brief that is off the list, and still in view, keeps what the user has said since.
  const position = ({ message }: Piece): number => refNumber(ledger, message) ?? 0
  const oldest = Math.min(...gone.flatMap(({ title, pieces }) => (title ? pieces.filter(isInView).map(position) : [])))
  for (const { kind, pieces } of gone)
    if (kind === "words" && pieces.some((piece) => position(piece) > oldest)) add(pieces)

  const isListed = existsIn(conversation)
  const home = ({ message }: Piece): string => (isListed(message.key) ? message.key : (earlier?.checkpoint ?? ""))
  const isReplaced = existsIn(replacedIn(snapshot))
  const isLeftOut = (piece: Piece): boolean =>
    !isInView(piece) && (isReplaced(piece.message.key) || piece.passage.handedOn !== undefined)
  add(
    leftOutLines(gone, isLeftOut, ledger, (source) => sourceRef(ledger, source)).filter(
      (line) => !isCached(home(line)),
    ),
    true,
  )

  // Each goes where its passage was, in the order of time. If that would break the cache, it goes at the end,
  // short of a note, which would there seem to overrule the prompts that came after it.
  const newest = conversation.at(-1)?.key ?? ""
  const copies = inOrder(ledger, added).map((piece): Copy => {
    const { message, index: passage, ranges, answered, line } = piece
    return {
      message: message.key,
      call: slotOf(piece),
      passage,
      after: isCached(home(piece)) && line?.kind !== "note" ? newest : home(piece),
      ranges,
      answered,
      line,
    }
  })
  const cut = added.filter(
    (piece) =>
      piece.call && !piece.line && !piece.ranges && piece.passage.author === "tool" && isCutIn(snapshot, piece),
  )
  stubs.push(
    ...cut.map((piece) => ({
      message: piece.message.key,
      call: slotOf(piece),
      reason: COPIED,
      output: stubLine(placeRef(ledger, piece), "copied whole below"),
    })),
  )
  return {
    type: "carry",
    copies: [...staying.map(({ copy }) => copy), ...copies],
    stubs,
    newest,
    checkpoint: earlier?.checkpoint,
  }
}

const isNote = ({ line, passage }: Piece): boolean =>
  line?.kind === "note" || line?.kind === "correction" || passage.handedOn?.kind === "note"
const pieceID = (piece: Piece): string =>
  isNote(piece) && piece.line
    ? `${piece.message.key} ${piece.line.text}`
    : `${sourceID(piece)} ${piece.line?.kind ?? ""}`

const shownAs = ({ view }: Snapshot, { message }: Source): Shown | undefined =>
  view.filter(isShown).find((item) => item.message.key === message.key)

/** What a compaction has left of a result in the tail that it kept. */
const isCutIn = (snapshot: Snapshot, source: Source): boolean =>
  shownAs(snapshot, source) !== undefined && !stubAt(snapshot.ledger, source.message.key, slotOf(source))

function stubsFor(snapshot: Snapshot, text: Source, reason: StubReason): Stub[] {
  const item = shownAs(snapshot, text)
  const own = text.call && item?.message.calls[text.message.calls.indexOf(text.call)]
  return item && own ? planStubs(snapshot, item, (call) => (call === own ? reason : undefined)).stubs : []
}

/** Leaves the copy out, if it is within reach. */
export function planDropCopy(snapshot: Snapshot, item: Item, reach: Reach): Plan {
  if (isShown(item) || !item.copy || !reach(assess(snapshot).copy(item.copy))) return emptyPlan()
  return { ...emptyPlan(), dropped: [item.copy], freed: item.tokens }
}
