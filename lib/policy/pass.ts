import { type Call, isPrompt, isStep } from "../conversation/message.ts"
import { type Item, isShown, type Shown } from "../pipeline/view.ts"
import { digestOf } from "../summary/digest.ts"
import { planBlock } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import type { Protection } from "./protection.ts"
import type { Scene } from "./scene.ts"
import { type Staleness, staleCalls } from "./stale.ts"
import { planAttachmentStub, planStubs, type StubReason } from "./stubs.ts"

/** How far a pass may go. */
export interface Reach {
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

/** Plans everything within reach that needs no model: digests of whole steps, and stubs in the steps that stay. */
export function planPass(scene: Scene, reach: Reach): Plan {
  const { view, ledger, coverage, config } = scene
  const stale = staleCalls(view, config)
  const needed = (call: Call): boolean => reach.working.has(call) && !REDUNDANT.includes(stale.get(call))
  const reasonFor = (call: Call): StubReason | undefined => {
    if (reach.protection.call(call) || needed(call)) return undefined
    return stale.get(call) ?? (reach.digests && !call.failed ? "old" : undefined)
  }
  const folds = (item: Item): item is Shown => {
    const { message } = item
    if (!reach.digests || !isShown(item) || !isStep(message) || reach.protection.message(message)) return false
    return message.calls.length ? !message.calls.some(needed) : message.reasoning.length > BULKY_REASONING_LENGTH
  }

  const plan = emptyPlan()
  let run: Shown[] = []
  const closeRun = (): void => {
    if (!run.length) return
    const id = ledger.nextBlock + plan.blocks.length
    const digest = planBlock(scene, run, { id, origin: "digest", ...digestOf(run, ledger) })
    if (digest.freed > 0) addTo(plan, digest)
    run = []
  }
  for (const item of view.slice(0, reach.tail)) {
    const free = !coverage.held.has(item.message.key)
    if (free && folds(item)) {
      run.push(item)
      continue
    }
    closeRun()
    if (!free || !isShown(item)) continue
    addTo(plan, planStubs(item, ledger, reasonFor))
    if (config.strategies.oldImages.enabled && isAnswered(scene, item)) addTo(plan, planAttachmentStub(item, ledger))
  }
  closeRun()
  return plan
}

/** An image in the prompt that is being worked on is part of the task. */
const isAnswered = ({ conversation }: Scene, { message }: Shown): boolean =>
  message.media.length > 0 && message !== conversation.findLast(isPrompt)
