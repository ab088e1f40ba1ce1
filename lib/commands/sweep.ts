// /dcp sweep: of this turn's results, of the last few, or of one ref.

import { parseRef } from "../conversation/refs.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { type Batch, isEmpty, type Plan } from "../policy/plan.ts"
import { planSweep, planSweepOf } from "../policy/sweep.ts"
import { messageNamed } from "../recall/originals.ts"
import { commitBatch } from "../session/commit.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, plural } from "../text/format.ts"
import { type CommandContext, type Handler, requireOn } from "./command.ts"
import { describeRewrite } from "./rewrite.ts"

export const sweep: Handler = async (context, argument) => {
  requireOn(context)
  const plan = planFor(context, argument)
  if (isEmpty(plan)) return "Nothing to sweep: that is small, protected or pruned already."
  const count = plan.stubs.length + (plan.dropped?.length ?? 0)
  return `Swept ${plural(count, "result")}, ${await pruneAsAsked(context, plan, "sweep")}`
}

function planFor({ snapshot, history, session }: CommandContext, argument: string): Plan {
  if (/^([1-9]\d*)?$/.test(argument)) return planSweep(snapshot(), Number(argument) || undefined)
  const ref = /^\d/.test(argument) ? undefined : parseRef(argument)
  if (ref?.kind === "message") return planSweepOf(snapshot(), messageNamed(argument, history, session.ledger), ref.call)
  throw new Error(
    `"${oneLine(argument, 40)}" is not a count or a message's ref. Use /dcp sweep, /dcp sweep 5 or /dcp sweep m0042.`,
  )
}

/** Returns the end of the answer: what it freed, and what that costs. */
export async function pruneAsAsked(context: CommandContext, plan: Plan, cause: Batch["cause"]): Promise<string> {
  const { runtime, session, snapshot } = context
  const before = snapshot()
  await commitBatch(runtime, session, before, { plan, cause, reason: "the user asked" })
  const freed = formatTokens(toProviderTokens(before.calibration, plan.freed))
  return `freeing ${freed} tokens.${describeRewrite(before, snapshot(), runtime.now())}`
}
