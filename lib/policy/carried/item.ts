// An item on the list of what is carried.
import type { Source } from "../../conversation/passages.ts"
import { type EstimatedTokens, estimateTokens } from "../../conversation/tokens.ts"
import { type Ledger, refNumber } from "../../ledger/ledger.ts"
import { slotOf, sourceID } from "../../ledger/places.ts"
import type { Piece } from "../../pipeline/view.ts"
import { joinRanges, partsOf } from "../../text/ranges.ts"

/** Each kind, from the one that gives way last to the one that gives way first. */
export const KINDS = [
  "pin",
  "protected",
  "note",
  "mode",
  "todos",
  "words",
  "deed",
  "rules",
  "procedure",
  "brief",
  "guess",
] as const

export type Kind = (typeof KINDS)[number]

/** These would come back whole as copies, so taking them would free nothing. */
export const STAYS_IN_PLACE: ReadonlySet<Kind> = new Set(["pin", "mode", "rules", "procedure", "brief", "guess"])

export interface CarriedItem {
  kind: Kind
  /** Without what amended them, which amendments.ts adds. */
  pieces: Piece[]
  /** For the user: "your prompt points at it". */
  why: string
  /** Of a brief, for the line that it leaves. */
  title?: string
}

/** For the element around a piece, with its ref and title. */
const AROUND_PIECE = 20

export const pieceTokens = ({ passage, ranges, line }: Piece): EstimatedTokens =>
  AROUND_PIECE + estimateTokens(line?.text ?? partsOf(passage.text, ranges))

export const remark = (source: Source, text: string): Piece => ({
  ...source,
  ranges: undefined,
  answered: undefined,
  line: { kind: "remark", text },
})

/** Each once, in the order of time. Parts of one passage become one piece. */
export function inOrder(ledger: Ledger, pieces: readonly Piece[]): Piece[] {
  const merged = new Map<string, Piece>()
  for (const piece of pieces) {
    const id = `${sourceID(piece)} ${piece.line?.text ?? ""}`
    const known = merged.get(id) ?? piece
    const ranges = known.ranges && piece.ranges && joinRanges([...known.ranges, ...piece.ranges])
    merged.set(id, { ...known, ranges, answered: known.answered ?? piece.answered })
  }
  // What a handoff brought is older than the goal that it came with.
  const position = ({ message, passage }: Piece): number =>
    (refNumber(ledger, message) ?? ledger.nextRef) - (passage.handedOn ? 0.5 : 0)
  const isOurs = ({ line }: Piece): number => Number(line !== undefined)
  return [...merged.values()].sort(
    (a, b) => position(a) - position(b) || slotOf(a) - slotOf(b) || a.index - b.index || isOurs(a) - isOurs(b),
  )
}
