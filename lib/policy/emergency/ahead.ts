// A summary that is written before it is needed, so that no turn waits for it.

import { type Item, isShown } from "../../pipeline/view.ts"
import { messagesOf, planSummary } from "../blocks.ts"
import type { Batch } from "../plan.ts"
import { assess } from "../retention/assess.ts"
import { REACH } from "../retention/classes.ts"

import { requestsUntilLimit } from "../routine.ts"
import type { Snapshot } from "../snapshot.ts"
import { SUMMARY_AHEAD } from "../tuning.ts"
import type { SummaryRequest } from "./escalation.ts"
import { planEmergency } from "./plan.ts"

/** The summary that an emergency batch will ask for, if one is close and digests will not be enough. */
export function summaryAhead(snapshot: Snapshot): SummaryRequest | undefined {
  const { limits, requestTokens, manual, off } = snapshot
  if (manual || off || requestTokens > limits.max || requestTokens < limits.max * SUMMARY_AHEAD.shareOfLimit)
    return undefined
  if (requestsUntilLimit(snapshot) > SUMMARY_AHEAD.requests || preparedItems(snapshot)) return undefined
  const emergency = planEmergency({ ...snapshot, limits: { ...limits, max: requestTokens - 1 } })
  return emergency.kind === "batch" ? emergency.summary : undefined
}

/** The items that a prepared summary stands for, unless an undo, a compaction, a pin, a brief or a block has come between. */
export function preparedItems(snapshot: Snapshot): Item[] | undefined {
  const { prepared } = snapshot.ledger
  if (!prepared) return undefined
  const keys = new Set(prepared.messages)
  const items = snapshot.view.filter((item) => messagesOf(snapshot, item).some(({ key }) => keys.has(key)))
  const found = new Set(items.flatMap((item) => messagesOf(snapshot, item)).map(({ key }) => key))
  const { message: ofMessage, result } = assess(snapshot)
  const needs = items.filter(isShown).flatMap(({ message }) => [ofMessage(message), ...message.calls.map(result)])
  return needs.every(REACH.withFetchedBack) && found.size === keys.size && [...found].every((key) => keys.has(key))
    ? items
    : undefined
}

export function preparedBatch(snapshot: Snapshot): Batch | undefined {
  const { ledger, limits, requestTokens } = snapshot
  const items = preparedItems(snapshot)
  if (!items || !ledger.prepared || snapshot.manual) return undefined
  const emergency = { weak: false, prunable: 0, floor: requestTokens, limit: limits.max, ...ledger.prepared.outcome }
  return {
    plan: planSummary(snapshot, items, ledger.prepared),
    cause: "emergency",
    reason: "its summary was ready",
    emergency,
  }
}
