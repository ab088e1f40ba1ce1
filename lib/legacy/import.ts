import { type Call, is } from "../conversation/call.ts"
import { withoutRefTags } from "../conversation/markers.ts"
import { isShown } from "../pipeline/view.ts"
import { planBlock } from "../policy/blocks.ts"
import { addTo, emptyPlan, type Plan } from "../policy/plan.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { planStubs, type StubReason } from "../policy/stubs.ts"
import { oneLine } from "../text/clip.ts"
import type { LegacyState } from "./state.ts"

/**
 * The other plugin's blocks and pruned calls as a batch of ours. `snapshot` shows the whole history, with no blocks.
 */
export function planImport(snapshot: Snapshot, state: LegacyState): Plan {
  const plan = emptyPlan()
  const shown = snapshot.view.filter(isShown).filter(({ message }) => !message.checkpoint)
  for (const { id, topic, summary, messageIDs } of state.blocks) {
    const ids = new Set(messageIDs)
    const items = shown.filter(({ message }) => ids.has(message.id))
    const text = { id, topic: oneLine(topic, 80), summary: withoutRefTags(summary).trim() }
    if (items.length) addTo(plan, planBlock(snapshot, items, { ...text, origin: "import" }))
  }
  const reasonFor = (call: Call): StubReason | undefined => {
    if (!state.prunedCallIDs.has(call.id)) return undefined
    return call.failed ? "failed" : is(call, "change") ? undefined : "old"
  }
  for (const item of shown) addTo(plan, planStubs(snapshot, item, reasonFor))
  return plan
}
