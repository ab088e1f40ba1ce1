import { type Call, isPrompt, isStep } from "../conversation/message.ts"
import { type Item, isShown, type Shown } from "../pipeline/view.ts"
import { writeDigest } from "../summary/digest.ts"
import { planBlock } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import type { Protection } from "./retention/protection.ts"
import { type Staleness, staleCalls } from "./retention/stale.ts"
import type { Snapshot } from "./snapshot.ts"
import { planAttachmentStub, planStubs, type StubReason } from "./stubs.ts"

/** How far a batch may go. */
export interface BatchScope {
  /** The index in the view from which nothing is touched. */
  tail: number
  protection: Protection
  working: ReadonlySet<Call>
  digests: boolean
}

/** These say that the same content is in view later on, so they apply even to what the model is working with. */
const REDUNDANT: readonly (Staleness | undefined)[] = ["duplicate", "superseded", "written"]
/** A closing answer reads best as the model's own message; it folds only to be rid of this much reasoning. */
const BULKY_REASONING_LENGTH = 1200

/** Plans everything in scope that needs no model: digests of whole steps, and stubs in the steps that stay. */
export function planBatch(snapshot: Snapshot, scope: BatchScope): Plan {
  const { view, ledger, coverage, config } = snapshot
  const stale = staleCalls(view, config)
  const needed = (call: Call): boolean => scope.working.has(call) && !REDUNDANT.includes(stale.get(call))
  const reasonFor = (call: Call): StubReason | undefined => {
    if (scope.protection.call(call) || needed(call)) return undefined
    return stale.get(call) ?? (scope.digests && !call.failed ? "old" : undefined)
  }
  const folds = (item: Item): item is Shown => {
    const { message } = item
    if (!scope.digests || !isShown(item) || !isStep(message) || scope.protection.message(message)) return false
    return message.calls.length ? !message.calls.some(needed) : message.reasoning.length > BULKY_REASONING_LENGTH
  }

  const plan = emptyPlan()
  let run: Shown[] = []
  const closeRun = (): void => {
    if (!run.length) return
    const id = ledger.nextBlock + plan.blocks.length
    const digest = planBlock(snapshot, run, { id, origin: "digest", ...writeDigest(run, ledger) })
    if (digest.freed > 0) addTo(plan, digest)
    run = []
  }
  for (const item of view.slice(0, scope.tail)) {
    const free = !coverage.held.has(item.message.key)
    if (free && folds(item)) {
      run.push(item)
      continue
    }
    closeRun()
    if (!free || !isShown(item)) continue
    addTo(plan, planStubs(item, ledger, reasonFor))
    if (config.strategies.oldImages.enabled && isAnswered(snapshot, item)) addTo(plan, planAttachmentStub(item, ledger))
  }
  closeRun()
  return plan
}

/** An image in the prompt that is being worked on is part of the task. */
const isAnswered = ({ conversation }: Snapshot, { message }: Shown): boolean =>
  message.media.length > 0 && message !== conversation.findLast(isPrompt)
