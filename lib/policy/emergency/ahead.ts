// A summary that is written before it is needed, so that no turn waits for it.

import { sum } from "../../conversation/tokens.ts"
import type { PreparedSummary } from "../../ledger/entries.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { messagesOf } from "../blocks.ts"
import type { Snapshot } from "../snapshot.ts"
import { SUMMARY_AHEAD } from "../tuning.ts"
import type { SummaryRequest } from "./escalation.ts"
import { planEmergency } from "./plan.ts"

/** The summary that an emergency batch will ask for, if one is close and digests will not be enough. */
export function summaryAhead(snapshot: Snapshot): SummaryRequest | undefined {
  const { limits, requestTokens, ledger, manual, off } = snapshot
  if (manual || off || requestTokens > limits.max || requestTokens < limits.max * SUMMARY_AHEAD.shareOfLimit)
    return undefined
  const recent = ledger.requests.slice(-SUMMARY_AHEAD.recentRequests)
  const growth = sum(recent.entries(), ([index, { size }]) =>
    Math.max(0, (recent[index + 1]?.size ?? requestTokens) - size),
  )
  if (!recent.length || requestTokens + (growth / recent.length) * SUMMARY_AHEAD.requests < limits.max) return undefined
  if (preparedItems(snapshot, ledger.prepared)) return undefined
  const emergency = planEmergency({ ...snapshot, limits: { ...limits, max: requestTokens - 1 } })
  return emergency.kind === "batch" ? emergency.summary : undefined
}

/** The items that a prepared summary stands for, unless an undo, a compaction, a pin or a block has come between. */
export function preparedItems(snapshot: Snapshot, prepared: PreparedSummary | undefined): Item[] | undefined {
  if (!prepared) return undefined
  const keys = new Set(prepared.messages)
  const items = snapshot.view.filter((item) => messagesOf(snapshot, item).some(({ key }) => keys.has(key)))
  const found = new Set(items.flatMap((item) => messagesOf(snapshot, item)).map(({ key }) => key))
  const isHeld = items.some((item) => isShown(item) && snapshot.coverage.held.has(item.message.key))
  return !isHeld && found.size === keys.size && [...found].every((key) => keys.has(key)) ? items : undefined
}
