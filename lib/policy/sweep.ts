import { currentTurn } from "../conversation/message.ts"
import { isShown } from "../pipeline/view.ts"
import { combine, type Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH } from "./retention/levels.ts"
import type { Snapshot } from "./snapshot.ts"
import { planStubs } from "./stubs.ts"

/** Stubs for the last `count` results, or else for those of the current turn. */
export function planSweep(snapshot: Snapshot, count?: number): Plan {
  const { conversation, config } = snapshot
  const shown = snapshot.view.filter(isShown)
  const named = count
    ? shown.flatMap(({ message }) => message.calls).slice(-count)
    : currentTurn(conversation).flatMap(({ calls }) => calls)
  // The settings give a sweep its own list of protected tools.
  const { protectedTools } = config.commands
  const { result } = assess({ ...snapshot, config: { ...config, compress: { ...config.compress, protectedTools } } })
  const swept = new Set(named.filter((call) => REACH.sweep(result(call))))
  return combine(shown.map((item) => planStubs(snapshot, item, (call) => (swept.has(call) ? "swept" : undefined))))
}
