import { sum } from "../conversation/tokens.ts"
import { hasPruned, type Ledger } from "../ledger/ledger.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { isShown } from "../pipeline/view.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { Status } from "../protocol.ts"
import type { Runtime } from "./runtime.ts"
import { sessionSavings } from "./savings.ts"
import type { Session } from "./session.ts"

export function createStatus(session: Session, snapshot: Snapshot): Status {
  const { ledger } = session
  const { requests, subagents, spentUsd, ...savings } = sessionSavings(session, snapshot.model)
  return {
    ...savings,
    tokens: snapshot.requestTokens,
    limit: Number.isFinite(snapshot.limits.max) ? snapshot.limits.max : 0,
    sizes: ledger.requests.map(({ size }) => size),
    blocks: activeBlocks(snapshot.coverage).length,
    manual: snapshot.manual,
    off: snapshot.off,
    stubs: sum(snapshot.view.filter(isShown), ({ message }) => ledger.decisions.stubs.get(message.key)?.length ?? 0),
  }
}

/** Until something has been pruned there is only our own prompt to count, which says nothing of what is to come. */
export const savedShare = (ledger: Ledger): number | undefined =>
  hasPruned(ledger) && ledger.bill.plainCost > 0 ? 1 - ledger.bill.cost / ledger.bill.plainCost : undefined

/** After the caller has returned, so that no request waits for the sidebar. The next one makes up for a failure. */
export function publishSoon({ host, hasSidebar }: Runtime, session: Session, snapshot: Snapshot): void {
  if (!hasSidebar) return
  setTimeout(() => {
    if (!session.deleted) host.publish(session.id, createStatus(session, snapshot)).catch(() => undefined)
  })
}
