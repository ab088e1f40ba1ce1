import type { Call } from "../conversation/call.ts"
import { currentTurn, type Message } from "../conversation/message.ts"
import { isShown } from "../pipeline/view.ts"
import { planDropCopy } from "./carried/copies.ts"
import { combine, type Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH } from "./retention/classes.ts"
import { planPasteStub } from "./retention/pastes.ts"
import type { Snapshot } from "./snapshot.ts"
import { planAttachmentStub, planStubs } from "./stubs.ts"

/** Stubs for the last `count` results, or else for those of the current turn. */
export function planSweep(snapshot: Snapshot, count?: number): Plan {
  const shown = snapshot.view.filter(isShown).flatMap(({ message }) => message.calls)
  return sweepResults(
    snapshot,
    count ? shown.slice(-count) : currentTurn(snapshot.conversation).flatMap(({ calls }) => calls),
  )
}

/** Takes one of a message's results, by its slot, or else all that it has: results, a paste, attachments and copies. */
export function planSweepOf(snapshot: Snapshot, { key }: Message, slot?: number): Plan {
  const { paste } = assess(snapshot)
  const plans = snapshot.view.flatMap((item) => {
    if (!isShown(item)) {
      const isNamed = item.copy?.message === key && (slot ?? item.copy.call) === item.copy.call
      return isNamed ? planDropCopy(snapshot, item, REACH.sweep) : []
    }
    if (item.message.key !== key) return []
    if (slot) return sweepResults(snapshot, item.message.calls.slice(slot - 1, slot))
    const own = REACH.sweep(paste(item.message)) ? [planPasteStub, planAttachmentStub] : []
    return [sweepResults(snapshot, item.message.calls), ...own.map((planStub) => planStub(snapshot, item))]
  })
  const plan = combine(plans)
  return { ...plan, stubs: plan.stubs.map((stub) => ({ ...stub, reason: "swept" })) }
}

function sweepResults(snapshot: Snapshot, calls: readonly Call[]): Plan {
  const { config, view } = snapshot
  // The settings give a sweep its own list of protected tools.
  const { protectedTools } = config.commands
  const { result } = assess({ ...snapshot, config: { ...config, compress: { ...config.compress, protectedTools } } })
  const swept = new Set(calls.filter((call) => REACH.sweep(result(call))))
  return combine(
    view.filter(isShown).map((item) => planStubs(snapshot, item, (call) => (swept.has(call) ? "swept" : undefined))),
  )
}
