// What an emergency batch has to leave alone, and so how small it can make a request.

import { messageRef } from "../../conversation/refs.ts"
import type { ProviderTokens } from "../../conversation/tokens.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import type { Entry } from "../../ledger/entries.ts"
import { sourceRef } from "../../pipeline/copies.ts"
import { isShown } from "../../pipeline/view.ts"
import { planBlock } from "../blocks.ts"
import { carriedList } from "../carried/list.ts"
import { PINNED_FILE, unpinning } from "../carried/pins.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { isPin, REACH, type Reach } from "../retention/classes.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planStubs, type StubReason } from "../stubs.ts"
import { SUMMARY_SIZE, WORTH_COMPACTING_SHARE } from "../tuning.ts"
import { newestTokens, smallestRequest } from "./cut.ts"

export interface Floor {
  floor: ProviderTokens
  /** What has to be taken to get there. */
  reach: Reach
  /** Stubs for what the model has not read yet, if it could not be sent. */
  oversized: Plan
  /** The host's own compaction can make room that we cannot, so the request is left to grow until it does. */
  leftToHost?: boolean
}

export const fitsUnder = (floor: ProviderTokens, limit: ProviderTokens): boolean =>
  floor + SUMMARY_SIZE.leastTokens < limit

/** Only for measuring: no batch takes a pin. */
const floorWithoutPins = (snapshot: Snapshot, reach: Reach): ProviderTokens =>
  smallestRequest(snapshot, (need) => reach(need) || isPin(need))

/** `urgent` is when the host is about to compact. Until then nothing protected goes, nor what the model has fetched back. */
export function findFloor(snapshot: Snapshot, urgent: boolean): Floor {
  const { calibration, limits } = snapshot
  const floorWith = (reach: Reach): Floor => ({
    reach,
    floor: smallestRequest(snapshot, reach),
    oversized: emptyPlan(),
  })
  const usual = floorWith(REACH.emergency)
  if (!urgent || fitsUnder(usual.floor, limits.hardLimit)) return usual

  // To take again what the model has fetched back would start a loop, so anything else comes first.
  if (smallestRequest(snapshot, REACH.withFetchedBack) < usual.floor) {
    const unprotected = floorWith(REACH.withProtected)
    if (fitsUnder(unprotected.floor, limits.hardLimit)) return unprotected
    if (hostWouldMakeRoom(snapshot)) return { ...usual, leftToHost: true }
    // A request that only just fits the window is better than that loop.
    const tight = [usual, unprotected].find(({ floor }) => floor < limits.ceiling)
    if (tight) return tight
    if (onlyPinsAreInTheWay(snapshot)) return { ...usual, leftToHost: true }
  }

  // A brief goes only if nothing less will do.
  const withBriefs = floorWith(REACH.withFetchedBack)
  if (fitsUnder(withBriefs.floor, limits.hardLimit)) return withBriefs
  const { reach, floor } = floorWith(protectedFillsWindow(snapshot) ? REACH.lastResort : REACH.withCarried)
  const oversized = floor >= limits.ceiling ? planOversized(snapshot, floor) : emptyPlan()
  return { reach, oversized, floor: floor - toProviderTokens(calibration, oversized.freed) }
}

/** What an earlier compaction left, only another can take.  */
function hostWouldMakeRoom(snapshot: Snapshot): boolean {
  const { calibration, limits, model, requestTokens } = snapshot
  const stuck = floorWithoutPins(snapshot, REACH.lastResort) - newestTokens(snapshot) - calibration.frame
  return requestTokens < model.window && stuck > (limits.hardLimit - calibration.frame) * WORTH_COMPACTING_SHARE
}

/** The work would fit but for the pins, which give way last. So a request that the model can still take goes out whole. */
function onlyPinsAreInTheWay(snapshot: Snapshot): boolean {
  const { limits, model, requestTokens } = snapshot
  const floor = floorWithoutPins(snapshot, REACH.withProtected)
  return requestTokens < model.window && floor < limits.ceiling
}

/** Protection gives way only where it is what fills the window, and not for one large new result. */
function protectedFillsWindow(snapshot: Snapshot): boolean {
  const { hardLimit } = snapshot.limits
  const [floor, unprotected] = [
    smallestRequest(snapshot, REACH.withCarried),
    smallestRequest(snapshot, REACH.lastResort),
  ]
  return (
    !fitsUnder(floor, hardLimit) && fitsUnder(unprotected, hardLimit) && floor - unprotected > newestTokens(snapshot)
  )
}

/**
 * The newest results and pastes go only if the model could not be sent them, the largest first. It can read them in
 * pages. A step may have so many that even their findings are too much, and then the stubs go without. If those
 * are too many still, a line stands for the step.
 */
function planOversized(snapshot: Snapshot, floor: ProviderTokens): Plan {
  const { view, ledger, calibration, limits } = snapshot
  const newest = view.slice(minimalTail(snapshot)).filter(isShown)
  const isUnder = (limit: ProviderTokens, { freed }: Plan): boolean =>
    floor - toProviderTokens(calibration, freed) < limit
  const planWith = (reason: StubReason): Plan => {
    const candidates = newest.flatMap((item) => [
      planPasteStub(snapshot, item),
      ...item.message.calls.map((one) => planStubs(snapshot, item, (call) => (call === one ? reason : undefined))),
    ])
    const plan = emptyPlan()
    for (const largest of candidates.sort((a, b) => b.freed - a.freed)) {
      if (!isUnder(limits.hardLimit, plan)) addTo(plan, largest)
    }
    return plan
  }
  const summary = "This step's results were too many to send. Ask for fewer at a time."
  const step = newest.filter(({ message }) => message.calls.length > 0)
  const asLine = !step.length
    ? emptyPlan()
    : planBlock(snapshot, step, { id: ledger.nextBlock, origin: "extract", topic: "one large step", summary })
  return (
    [planWith("oversized"), planWith("crowded"), asLine].find((plan) => isUnder(limits.ceiling, plan)) ?? emptyPlan()
  )
}

/** The oldest pin, if pins are what fills the window and all else would not make room. A compaction would only bring them back. */
export function pinToRelease(snapshot: Snapshot): { name: string; release: Entry } | undefined {
  const { ledger, limits, requestTokens } = snapshot
  if (requestTokens < limits.hardLimit) return undefined
  const floor = smallestRequest(snapshot, REACH.lastResort)
  const pinned = floor - floorWithoutPins(snapshot, REACH.lastResort)
  if (fitsUnder(floor, limits.hardLimit) || pinned <= newestTokens(snapshot)) return undefined
  const [[message], [pattern]] = [ledger.decisions.pins, ledger.pinnedFiles]
  const [piece] = carriedList(snapshot).kept.flatMap(({ kind, why, pieces }) =>
    kind === "pin" && why !== PINNED_FILE ? pieces : [],
  )
  if (message !== undefined)
    return {
      name: messageRef(ledger.messages.get(message)?.ref ?? 0),
      release: { type: "pin", message, pinned: false },
    }
  if (piece) return { name: sourceRef(ledger, piece), release: unpinning(piece) }
  return pattern === undefined ? undefined : { name: pattern, release: { type: "pinFile", pattern, pinned: false } }
}
