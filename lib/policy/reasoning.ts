import type { Message } from "../conversation/message.ts"
import { isStep } from "../conversation/message.ts"
import { firstChange } from "../cost/forecast.ts"
import { isShown } from "../pipeline/view.ts"
import type { Snapshot } from "./snapshot.ts"

/**
 * The steps whose reasoning the decisions since the last request have made invalid. Claude binds each thinking block to
 * all that precedes it, and accepts a request that leaves out every block from the first change on.
 */
export function staleReasoning(snapshot: Snapshot): Message[] {
  const { model, view, ledger } = snapshot
  const change = model.bindsReasoning ? firstChange(snapshot, ledger.rewritten) : -1
  if (change < 0) return []
  return view
    .slice(change)
    .flatMap((item) => (isShown(item) && isStep(item.message) && !item.withoutReasoning ? item.message : []))
}
