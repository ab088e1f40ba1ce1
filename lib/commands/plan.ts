import { toProviderTokens } from "../cost/calibration.ts"
import { stubRef } from "../ledger/ledger.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isOverLimit, planEmergency } from "../policy/emergency/plan.ts"
import { isEmpty, type Plan } from "../policy/plan.ts"
import { planRoutine, routineOffReason, shouldRunBatch } from "../policy/routine.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { Handler } from "./command.ts"

const MOST_ROWS = 20

function describe({ ledger, calibration }: Snapshot, { blocks, stubs, freed }: Plan): string[] {
  const rows = [
    ...blocks.map(({ span, topic }) => `  digest ${span}, old: ${oneLine(topic, 48)}`),
    ...stubs.map((stub) => `  stub   ${stubRef(ledger, stub)}, ${stub.reason}`),
  ]
  const rest = rows.length > MOST_ROWS ? [`  and ${rows.length - MOST_ROWS} more`] : []
  return [
    `The next batch would free ${formatTokens(toProviderTokens(calibration, freed))} tokens:`,
    ...rows.slice(0, MOST_ROWS),
    ...rest,
  ]
}

function emergency(snapshot: Snapshot): string[] {
  const found = planEmergency(snapshot)
  if (found.kind === "futile") return [`Over the limit, but ${floorReport(snapshot)}`]
  if (found.kind === "wait") return [`Over the limit, and waiting: ${found.reason}.`]
  const summarised = found.summary && formatTokens(toProviderTokens(snapshot.calibration, found.summary.tokens))
  const summary = summarised ? [`It would also summarise the oldest ${summarised} tokens.`] : []
  return [...describe(snapshot, found.plan), ...summary, "It runs with the next request, which is over the limit."]
}

function routine(snapshot: Snapshot): string[] {
  const planned = planRoutine(snapshot)
  if (isEmpty(planned)) return ["There is nothing to take: all in view is recent, protected or in use."]
  const hold = routineOffReason(snapshot)
  const { run, reason } = shouldRunBatch(snapshot, planned, Date.now())
  const when = hold
    ? `It waits: ${hold}. Otherwise ${reason}.`
    : `It ${run ? "runs with the next request" : "waits"}: ${reason}.`
  return [...describe(snapshot, planned), when]
}

export const plan: Handler = (context) => {
  const snapshot = context.snapshot()
  return (isOverLimit(snapshot) ? emergency(snapshot) : routine(snapshot)).join("\n")
}
