import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { cacheFor, coldCause, idleMs } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import { NO_EVIDENCE } from "../ledger/cache-evidence.ts"
import { hasPruned } from "../ledger/ledger.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { isShown } from "../pipeline/view.ts"
import { planRoutine } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import type { Status } from "../protocol.ts"
import type { Runtime } from "./runtime.ts"
import { sessionSavings } from "./savings.ts"
import type { Session } from "./session.ts"

export function createStatus(session: Session, snapshot: Snapshot, now = Date.now()): Status {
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
    ready: hasPruned(ledger) || snapshot.off || !snapshot.canRecall ? undefined : readyToPrune(snapshot, now),
    cache: cacheStatus(session, snapshot, now),
  }
}

const readyToPrune = (snapshot: Snapshot, now: number): ProviderTokens =>
  Math.max(0, Math.round(toProviderTokens(snapshot.calibration, planRoutine(snapshot, now).freed)))

function cacheStatus({ ledger, lastGood }: Session, snapshot: Snapshot, now: number): Status["cache"] {
  const { model, requestTokens } = snapshot
  const { lifetimeMs } = cacheFor(snapshot)
  const { hits, misses } = ledger.cacheEvidence.get(model.name) ?? NO_EVIDENCE
  const onlyMisses = misses > 0 && !hits && !model.cacheMinutes
  if (!ledger.requestCount || !Number.isFinite(lifetimeMs) || onlyMisses) return undefined
  const coldUsd = model.prices.input > 0 ? requestCost(snapshot, requestTokens, 0) / 1e6 : 0
  // The request that has just gone out warms the cache, whatever it found there.
  if (snapshot === lastGood) return { warmUntil: now + lifetimeMs, coldUsd }
  const isLost = ledger.rewritten.size > 0 || coldCause(snapshot, now) !== undefined
  return { warmUntil: isLost ? 0 : now - idleMs(snapshot, now) + lifetimeMs, coldUsd }
}

/** After the caller has returned, so that no request waits for the sidebar. The next one makes up for a failure. */
export function publishSoon({ host, hasSidebar, now }: Runtime, session: Session, snapshot: Snapshot): void {
  if (!hasSidebar) return
  const publish = async (): Promise<void> => host.publish(session.id, createStatus(session, snapshot, now()))
  setTimeout(() => {
    if (!session.deleted) publish().catch(() => undefined)
  })
}
