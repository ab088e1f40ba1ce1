// A prompt with a log, a file or a handoff in it. Its words stay, and its bulk can go.

import { stubLine } from "../../conversation/markers.ts"
import { textTokens } from "../../conversation/message.ts"
import { isHandoff, passagesOf } from "../../conversation/passages.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import { refFor, TEXT_SLOT } from "../../ledger/ledger.ts"
import type { Shown } from "../../pipeline/view.ts"
import { formatTokens } from "../../text/format.ts"
import { joinRanges, partsOf } from "../../text/ranges.ts"
import { pieceTokens } from "../carried/item.ts"
import { carriedList } from "../carried/list.ts"
import { protectedIn, withoutPaste } from "../carried/words.ts"
import { emptyPlan, type Plan } from "../plan.ts"
import type { Snapshot } from "../snapshot.ts"
import { takesStubs } from "../stubs.ts"
import { PASTE_TOKENS } from "../tuning.ts"

export function planPasteStub(snapshot: Snapshot, item: Shown): Plan {
  const { message, shortened } = item
  const [first] = passagesOf({ message })
  const isBulky = textTokens(message) > PASTE_TOKENS || isHandoff(message)
  if (
    !first ||
    message.role !== "user" ||
    message.checkpoint ||
    shortened !== undefined ||
    !isBulky ||
    !takesStubs(snapshot, item)
  )
    return emptyPlan()
  const spans = snapshot.config.compress.protectTags ? protectedIn(message).flatMap(({ pieces }) => pieces) : []
  const words = withoutPaste(first) ?? [[0, first.text.length]]
  const ranges = joinRanges([...words, ...spans.flatMap(({ index, ranges = [] }) => (index === 0 ? ranges : []))])
  const rest = textTokens(message) - estimateTokens(partsOf(first.text, ranges))
  const output = stubLine(refFor(snapshot.ledger, message), `the rest of this message, ${formatTokens(rest)} tokens`)
  // What else it holds of the list comes back as copies.
  const carried = carriedList(snapshot)
    .kept.flatMap(({ pieces }) => pieces)
    .filter((piece) => piece.message.key === message.key && piece.index > 0)
  const freed = rest - estimateTokens(output) - sum(carried, pieceTokens)
  const stub = { message: message.key, call: TEXT_SLOT, reason: "pasted", output, ranges }
  return freed > 0 || isHandoff(message) ? { blocks: [], stubs: [stub], freed } : emptyPlan()
}
