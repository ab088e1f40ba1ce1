// The deepest that an emergency batch can go: one summary in place of all that is within reach.

import type { Call } from "../../conversation/call.ts"
import type { EstimatedTokens, ProviderTokens } from "../../conversation/tokens.ts"
import { toProviderTokens } from "../../cost/calibration.ts"
import { type Item, isShown, viewTokens } from "../../pipeline/view.ts"
import { newlyCarried } from "../blocks.ts"
import { planDropCopy } from "../carried/copies.ts"
import { addTo, emptyPlan, type Plan } from "../plan.ts"
import { assess } from "../retention/assess.ts"
import { need, type Reach } from "../retention/classes.ts"
import { planPasteStub } from "../retention/pastes.ts"
import { minimalTail } from "../retention/tail.ts"
import type { Snapshot } from "../snapshot.ts"
import { planAttachmentStub, planStubs, type StubReason, untilNewestStep } from "../stubs.ts"

/** What one summary can replace before a tail, and stubs for what may go of the messages that stay. */
export interface Cut {
  items: Item[]
  /** What replacing the items frees, before the summary's own size. */
  tokens: EstimatedTokens
  stubs: Plan
}

export function deepestCut(snapshot: Snapshot, reach: Reach, tail: number): Cut {
  const { message: ofMessage, result, paste, attachments } = assess(snapshot)

  const reasonFor = (call: Call): StubReason | undefined => (reach(result(call)) ? "old" : undefined)
  const items: Item[] = []
  const stubs = emptyPlan()
  for (const item of snapshot.view.slice(0, tail)) {
    if (isShown(item) ? reach(ofMessage(item.message)) && item.message.calls.every(reasonFor) : item.block)
      items.push(item)
    else if (!isShown(item)) addTo(stubs, planDropCopy(snapshot, item, reach))
    else {
      addTo(stubs, planStubs(snapshot, item, reasonFor))

      if (reach(paste(item.message))) addTo(stubs, planPasteStub(snapshot, item))
      if (reach(attachments(item.message))) addTo(stubs, planAttachmentStub(snapshot, item))
    }
  }
  // With no room for the list, its copies are cut to fit.
  const carried = reach(need("carried")) ? 0 : newlyCarried(snapshot, items)
  return {
    items,
    tokens: viewTokens(items) - carried,
    stubs: untilNewestStep(snapshot, stubs),
  }
}

/** The floor: what is left after the deepest cut, which is the frame, the protected content and the newest step. */
export function smallestRequest(snapshot: Snapshot, reach: Reach): ProviderTokens {
  const { tokens, stubs } = deepestCut(snapshot, reach, minimalTail(snapshot))
  return Math.round(snapshot.requestTokens - toProviderTokens(snapshot.calibration, tokens + stubs.freed))
}

/** The size of what the model has yet to read. */
export const newestTokens = (snapshot: Snapshot): ProviderTokens =>
  toProviderTokens(snapshot.calibration, viewTokens(snapshot.view.slice(minimalTail(snapshot))))
