// The blocks, stubs and briefs of a session, as the commands and the panel list them.

import { type EstimatedTokens, estimateTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { ATTACHMENTS_SLOT, refNumber } from "../ledger/ledger.ts"
import { isPinned } from "../ledger/places.ts"
import { sourceRef } from "../pipeline/copies.ts"
import { summaryText } from "../pipeline/inject.ts"
import { showCall } from "../pipeline/prune.ts"
import { existsIn, indexCoverage, stillStands } from "../pipeline/sync.ts"
import { callTokens, isShown } from "../pipeline/view.ts"
import { carriedList } from "../policy/carried/list.ts"
import { explainBlock, explainStub, stubbedCall } from "../policy/explain.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { BlockRow, Row } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { formatAge } from "../text/format.ts"
import type { CommandContext } from "./command.ts"

export const inProviderTokens = ({ calibration }: Snapshot, tokens: EstimatedTokens): number =>
  Math.round(toProviderTokens(calibration, tokens))

/** Unless told, a row stands for no more than itself, is not pinned, and has no place in the list of what was pruned. */
export function createRow(fields: Pick<Row, "ref" | "topic" | "note" | "state"> & Partial<Row>): Row {
  const { tokens = 0 } = fields
  return { pinned: false, covered: tokens, tokens, position: 0, ...fields }
}

const whenAndWhy = ({ runtime }: CommandContext, time = 0, why = ""): string =>
  `${formatAge(runtime.now() - time)}: ${why}`

export function blockRows(context: CommandContext): BlockRow[] {
  const { history } = context
  const snapshot = context.snapshot()
  const { ledger, coverage } = snapshot
  const exists = existsIn(history)
  const membersOf = indexCoverage(history, ledger).members
  return [...ledger.decisions.blocks.values()].map((block) => {
    const members = membersOf(block.id)
    const { ref, what, why } = explainBlock(block, members)
    return {
      id: block.id,
      ref,
      topic: what,
      note: whenAndWhy(context, block.time, why),
      origin: block.origin,
      state: coverage.states.get(block.id) ?? (stillStands(block, ledger, exists) ? "compacted" : "undone"),
      pinned:
        coverage.states.has(block.id) && coverage.members(block.id).every(({ key }) => ledger.decisions.pins.has(key)),
      covered: inProviderTokens(snapshot, block.covered),
      tokens: inProviderTokens(snapshot, estimateTokens(summaryText(block))),
      position: ledger.messages.get(block.anchor)?.ref ?? 0,
    }
  })
}

/** Only those in messages that are in view: the others have become part of a block. */
export function stubRows(context: CommandContext): Row[] {
  const snapshot = context.snapshot()
  const { ledger, coverage } = snapshot
  return snapshot.view.filter(isShown).flatMap(({ message }) =>
    (ledger.decisions.stubs.get(message.key) ?? []).flatMap((stub): Row[] => {
      const call = message.calls[stubbedCall(message, stub)]
      const isLifted =
        (stub.until !== undefined && !coverage.exists(stub.until)) || (!call && stub.call > ATTACHMENTS_SLOT)
      if (isLifted) return []
      const { ref, what, why } = explainStub(snapshot, message, stub)
      const [covered, tokens] = call
        ? [call.inputTokens + call.outputTokens, callTokens(showCall(call, stub))]
        : [message.tokens, estimateTokens(stub.output ?? "")]
      const row: Row = {
        ref,
        topic: what,
        note: whenAndWhy(context, stub.time, why),
        state: ledger.decisions.whole || coverage.held.has(message.key) ? "restored" : "active",
        pinned: isPinned(ledger, { message, call }),
        covered: inProviderTokens(snapshot, covered),
        tokens: inProviderTokens(snapshot, tokens),
        position: refNumber(ledger, message) ?? 0,
      }
      return [row]
    }),
  )
}

/** Those that are in view, the newest first. */
export function briefRows({ snapshot: current }: CommandContext): Row[] {
  const snapshot = current()
  const { ledger } = snapshot
  return carriedList(snapshot).kept.flatMap(({ title, why, pieces }): Row[] => {
    const [first] = pieces
    if (!first || !title) return []
    const tokens = inProviderTokens(
      snapshot,
      sum(pieces, ({ passage }) => estimateTokens(passage.text)),
    )
    const pinned = isPinned(ledger, first)
    const position = refNumber(ledger, first.message) ?? 0
    return [
      createRow({ ref: sourceRef(ledger, first), topic: title, note: why, state: "brief", pinned, tokens, position }),
    ]
  })
}

/** What fits a terminal of 80 columns beside the host's margins. */
const WIDTH = 70

/** Two lines of a command's answer. */
export const rowLines = (ref: string, first: string, second: string, refWidth = "m0001.10".length): string =>
  `${ref.padEnd(refWidth)} ${oneLine(first, WIDTH - refWidth - 1)}\n${"".padEnd(refWidth)} ${second}`

/** A stub that frees less than this is not worth a line of its own. */
const LITTLE_FREED = 200

/** Puts the stubs that freed little into one row, at the place of the latest.  */
export function groupSmall(stubs: readonly Row[]): Row[] {
  const small = stubs.filter(
    ({ covered, tokens, state, pinned }) => state === "active" && !pinned && covered - tokens < LITTLE_FREED,
  )
  const latest = small.at(-1)
  if (!latest || small.length < 2) return [...stubs]
  const group: Row = {
    ...latest,
    ref: "others",
    state: "group",
    topic: `${small.length} results that freed little`,
    note: "/dcp blocks all lists them",
    covered: sum(small, ({ covered }) => covered),
    tokens: sum(small, ({ tokens }) => tokens),
  }
  return [...stubs.filter((row) => !small.includes(row)), group]
}
