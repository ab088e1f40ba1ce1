import { changesFiles } from "../conversation/calls.ts"
import { withoutRefTags } from "../conversation/markers.ts"
import type { Call } from "../conversation/message.ts"
import type { IncumbentState } from "../ledger/incumbent.ts"
import { isShown } from "../pipeline/view.ts"
import { oneLine } from "../text/clip.ts"
import { planBlock } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import type { Scene } from "./scene.ts"
import { planStubs, type StubReason } from "./stubs.ts"

/** The other plugin's blocks and pruned calls as a batch of ours. `scene` shows the whole history, with no blocks. */
export function planImport(scene: Scene, state: IncumbentState): Plan {
  const plan = emptyPlan()
  const shown = scene.view.filter(isShown).filter(({ message }) => !message.checkpoint)
  for (const { id, topic, summary, messageIDs } of state.blocks) {
    const ids = new Set(messageIDs)
    const items = shown.filter(({ message }) => ids.has(message.id))
    const text = { id, topic: oneLine(topic, 80), summary: withoutRefTags(summary).trim() }
    if (items.length) addTo(plan, planBlock(scene, items, { ...text, origin: "import" }))
  }
  const reasonFor = (call: Call): StubReason | undefined => {
    if (!state.prunedCallIDs.has(call.id)) return undefined
    return call.failed ? "failed" : changesFiles(call.tool) ? undefined : "old"
  }
  for (const item of shown) addTo(plan, planStubs(item, scene.ledger, reasonFor))
  return plan
}
