import { toProviderTokens } from "../cost/calibration.ts"
import { isEmpty } from "../policy/plan.ts"
import { planSweep } from "../policy/sweep.ts"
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
  const plan = planSweep(snapshot, argument ? Number(argument) : undefined)
  if (isEmpty(plan)) return "Nothing to sweep: those results are small, protected or pruned already."
  await commitBatch(context.runtime, context.session, snapshot, { plan, cause: "sweep", reason: "the user asked" })
  return `Swept ${plural(plan.stubs.length, "result")}, freeing ${formatTokens(toProviderTokens(snapshot.calibration, plan.freed))} tokens.`
}
