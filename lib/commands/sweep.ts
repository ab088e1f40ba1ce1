import type { Call } from "../conversation/call.ts"
import { currentTurn } from "../conversation/message.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { isShown } from "../pipeline/view.ts"
import { addTo, emptyPlan, isEmpty } from "../policy/plan.ts"
import { pinnedCalls } from "../policy/retention/pinned-files.ts"
import { isListed, touchesProtectedFile } from "../policy/retention/protection.ts"
import { planStubs } from "../policy/stubs.ts"
import { commitBatch } from "../session/commit.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
import { type Handler, requireOn } from "./command.ts"

export const sweep: Handler = async (context, argument) => {
  if (argument && !/^[1-9]\d*$/.test(argument)) {
    throw new Error(
      `"${oneLine(argument, 40)}" is not a count. Use /dcp sweep, or /dcp sweep 5 for the last five results.`,
    )
  }
  requireOn(context)
  const snapshot = context.snapshot()
  const { conversation, config, coverage, ledger } = snapshot
  const shown = snapshot.view.filter(isShown)
  const turn = currentTurn(conversation)
  const inView = shown.flatMap(({ message }) => message.calls)
  const wanted = new Set(argument ? inView.slice(-Number(argument)) : turn.flatMap(({ calls }) => calls))
  const sweeps = (call: Call): boolean =>
    wanted.has(call) &&
    !isListed(config.commands.protectedTools, call) &&
    !touchesProtectedFile(snapshot, call) &&
    !pinnedCalls(snapshot).has(call)

  const plan = emptyPlan()
  for (const item of shown.filter(({ message }) => !coverage.held.has(message.key))) {
    addTo(
      plan,
      planStubs(item, ledger, (call) => (sweeps(call) ? "swept" : undefined)),
    )
  }
  if (isEmpty(plan)) return "Nothing to sweep: those results are small, protected or pruned already."
  await commitBatch(context.runtime, context.session, snapshot, { plan, cause: "sweep", reason: "the user asked" })
  return `Swept ${plural(plan.stubs.length, "result")}, freeing ${formatTokens(toProviderTokens(snapshot.calibration, plan.freed))} tokens.`
}
