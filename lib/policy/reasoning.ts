import { isStep, type Message } from "../conversation/message.ts"
import { firstChange, latestCheckpoint } from "../cost/forecast.ts"
import { hasPruned } from "../ledger/ledger.ts"
import { isShown } from "../pipeline/view.ts"
import type { Snapshot } from "./snapshot.ts"

/**
 * The steps whose reasoning the decisions since the last request have made invalid. Claude binds each thinking block to
 * all that precedes it, and accepts a request that leaves out every block from the first change on.
 */
export function staleReasoning(snapshot: Snapshot): Message[] {
  const { model, view, ledger } = snapshot
  if (model.bindsReasoning === false) return []
  const isBound = (message: Message): boolean => isStep(message) && (model.bindsReasoning ?? message.signed ?? false)
  const isAllStale = isJustCompacted(snapshot) || wasPrunedUnderAnotherModel(snapshot)
  const change = isAllStale ? 0 : firstChange(snapshot, ledger.rewritten)
  if (change < 0) return []
  return view
    .slice(change)
    .flatMap((item) => (isShown(item) && isBound(item.message) && !item.withoutReasoning ? item.message : []))
}

/** The steps that a native compaction keeps now follow a summary, and no longer what they were written after. */
function isJustCompacted({ conversation, ledger }: Snapshot): boolean {
  const checkpoint = latestCheckpoint(conversation)
  const before = ledger.requests.at(-1)?.forecast
  return checkpoint !== undefined && before !== undefined && before.checkpoint !== checkpoint
}

/** A model that the session comes back to is sent its own signatures again, and where the view changed is not on record. */
function wasPrunedUnderAnotherModel({ conversation, ledger, model }: Snapshot): boolean {
  const { requests, requestCount, lastBatchRequest } = ledger
  const last = requests.findLastIndex((request) => request.model === model.name)
  if (last === requests.length - 1 || !hasPruned(ledger)) return false
  if (last < 0) return conversation.some(({ reply }) => reply?.model === model.name)
  return lastBatchRequest > requestCount - requests.length + last
}
