// What an emergency batch has to leave alone, and so how small it can make a request.

import type { Call } from "../../conversation/call.ts"
import type { ProviderTokens } from "../../conversation/tokens.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import { isShown } from "../../pipeline/view.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { createRetention, NEED } from "../retention/assess.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { alsoProtecting, createProtection, NO_PROTECTION, type Protection } from "../retention/protection.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planStubs } from "../stubs.ts"
import { newestTokens, smallestRequest } from "./escalation.ts"

export interface Floor {
  floor: ProviderTokens
  protection: Protection
  /** Stubs for what the model has not read yet, if it could not be sent. */
  oversized: Plan
  /** The host's own compaction can make room that we cannot, so the request is left to grow until it does. */
  leftToHost?: boolean
}

export const SHORTEST_SUMMARY: ProviderTokens = 300
/** What we can never take is worth a native compaction from this share of the room on. */
const WORTH_COMPACTING = 0.25

export const fitsUnder = (floor: ProviderTokens, limit: ProviderTokens): boolean => floor + SHORTEST_SUMMARY < limit

/**
 * `urgent` is when the host is about to compact. Until then nothing protected goes, nor what the model has just fetched
 * back.
 */
export function findFloor(snapshot: Snapshot, urgent: boolean): Floor {
  const { calibration, limits } = snapshot
  const { assess } = createRetention(snapshot)
  const usual = createProtection(snapshot)
  const isFetchedBack = (call: Call): boolean => assess(call).need >= NEED.refetched && assess(call).need < NEED.always
  const floorWith = (protection: Protection): Floor => ({
    protection,
    floor: smallestRequest(snapshot, protection),
    oversized: emptyPlan(),
  })

  const sparing = floorWith(alsoProtecting(usual, isFetchedBack))
  if (!urgent || fitsUnder(sparing.floor, limits.hardLimit)) return sparing

  // To take again what the model has fetched back would start a loop, so anything else comes first.
  const older = snapshot.view.slice(0, minimalTail(snapshot))
  if (older.some(({ message }) => message.calls.some(isFetchedBack))) {
    const unprotected = floorWith(alsoProtecting(NO_PROTECTION, isFetchedBack))
    if (fitsUnder(unprotected.floor, limits.hardLimit)) return unprotected
    if (hostWouldMakeRoom(snapshot)) return { ...sparing, leftToHost: true }
    // With no room to spare, the task still finishes.
    const tight = [sparing, unprotected].find(({ floor }) => floor < limits.ceiling)
    if (tight) return tight
  }

  const { protection, floor } = floorWith(protectedFillsWindow(snapshot, usual) ? NO_PROTECTION : usual)
  const oversized = floor >= limits.ceiling ? planOversized(snapshot, floor) : emptyPlan()
  return { protection, oversized, floor: floor - toProviderTokens(calibration, oversized.freed) }
}

/** Pins and `<protect>` spans outlast every batch of ours, but not a native compaction. */
function hostWouldMakeRoom(snapshot: Snapshot): boolean {
  const { calibration, limits, model, requestTokens } = snapshot
  const stuck = smallestRequest(snapshot, NO_PROTECTION) - newestTokens(snapshot) - calibration.frame
  return requestTokens < model.window && stuck > (limits.hardLimit - calibration.frame) * WORTH_COMPACTING
}

/** Protection gives way only where it is what fills the window, and not for one large new result. */
function protectedFillsWindow(snapshot: Snapshot, protection: Protection): boolean {
  const { limits } = snapshot
  const floor = smallestRequest(snapshot, protection)
  if (fitsUnder(floor, limits.hardLimit)) return false
  const unprotected = smallestRequest(snapshot, NO_PROTECTION)
  return fitsUnder(unprotected, limits.hardLimit) && floor - unprotected > newestTokens(snapshot)
}

/**
 * The newest results and pastes go only if the model could not be sent them, the largest first. It can read them in
 * pages.
 */
function planOversized(snapshot: Snapshot, floor: ProviderTokens): Plan {
  const { view, coverage, ledger, calibration, limits } = snapshot
  const newest = view
    .slice(minimalTail(snapshot))
    .filter(isShown)
    .filter(({ message }) => !coverage.held.has(message.key))
  const candidates = newest.flatMap((item) => [
    planPasteStub(snapshot, item),
    ...item.message.calls.map((one) => planStubs(item, ledger, (call) => (call === one ? "oversized" : undefined))),
  ])
  const plan = emptyPlan()
  const isUnder = (limit: ProviderTokens): boolean => floor - toProviderTokens(calibration, plan.freed) < limit
  for (const largest of candidates.sort((a, b) => b.freed - a.freed)) {
    if (!isUnder(limits.hardLimit)) addTo(plan, largest)
  }
  return isUnder(limits.ceiling) ? plan : emptyPlan()
}
