import { toProviderTokens } from "../cost/calibration.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isOverLimit, planEmergency } from "../policy/emergency/plan.ts"
import { describePlan, explainPlan } from "../policy/explain.ts"
import { isEmpty, type Plan } from "../policy/plan.ts"
import { planRoutine, routineOffReason, shouldRunBatch } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import { type Handler, requireOn } from "./command.ts"
import { rowLines } from "./rows.ts"
import { pruneAsAsked } from "./sweep.ts"

const NOTHING = "There is nothing to prune: all in view is recent, protected or in use."
const MOST_ROWS = 15
const SPAN_WIDTH = "m0001-m0009".length

function describe(snapshot: Snapshot, plan: Plan, cause: string): string[] {
  const taken = explainPlan(snapshot, plan, cause)
  return [
    `The next pruning would free ${formatTokens(toProviderTokens(snapshot.calibration, plan.freed))} tokens:`,
    ...taken.slice(0, MOST_ROWS).map(({ span, what, why }) => rowLines(span, what, `since ${why}`, SPAN_WIDTH)),
    ...(taken.length > MOST_ROWS ? [`and ${taken.length - MOST_ROWS} more`] : []),
  ]
}

function emergency(snapshot: Snapshot): string[] {
  const found = planEmergency(snapshot)
  if (found.kind === "futile") return [`Over the limit, but ${floorReport(snapshot)}`]
  if (found.kind === "wait") return [`Over the limit, and waiting: ${found.reason}.`]
  const summarised = found.summary && formatTokens(toProviderTokens(snapshot.calibration, found.summary.tokens))
  const summary = summarised ? [`It would also summarise the oldest ${summarised} tokens.`] : []
  return [
    ...describe(snapshot, found.plan, "emergency"),
    ...summary,
    "It runs with the next request, which is over the limit.",
  ]
}

function timing(snapshot: Snapshot, planned: Plan, now: number): string {
  const hold = routineOffReason(snapshot)
  if (hold) return `It waits: ${hold}.`
  const { run, reason } = shouldRunBatch(snapshot, planned, now)
  return run ? `It is due within the next few requests: ${reason}.` : `It waits: ${reason}.`
}

function routine(snapshot: Snapshot, now: number): string[] {
  const planned = planRoutine(snapshot, now)
  if (isEmpty(planned)) return [NOTHING]
  return [...describe(snapshot, planned, "routine"), timing(snapshot, planned, now), "/dcp plan now does it at once."]
}

export const plan: Handler = (context) => {
  requireOn(context)
  const snapshot = context.snapshot()
  return (isOverLimit(snapshot) ? emergency(snapshot) : routine(snapshot, context.runtime.now())).join("\n")
}

/** For a user who knows that more work is coming, which the plugin can only guess. */
export const planNow: Handler = async (context, argument) => {
  if (argument.toLowerCase() !== "now")
    throw new Error(`"${oneLine(argument, 40)}" is not understood. Use /dcp plan, or /dcp plan now.`)
  requireOn(context)
  const snapshot = context.snapshot()
  const planned = planRoutine(snapshot, context.runtime.now())
  if (planned.freed <= 0) return NOTHING
  const what = describePlan(snapshot, planned)
  return `Pruned finished work (${what}), ${await pruneAsAsked(context, planned, "plan")}`
}
