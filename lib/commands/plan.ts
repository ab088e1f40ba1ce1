import { messageRef } from "../conversation/refs.ts"
import { floorReport } from "../policy/breakdown.ts"
import { isOver, planEmergency } from "../policy/emergency.ts"
import { isEmpty, type Plan } from "../policy/plan.ts"
import { judge, planRoutine, routineHold } from "../policy/routine.ts"
import type { Scene } from "../policy/scene.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens } from "../text/format.ts"
import type { Handler } from "./command.ts"

const MOST_ROWS = 20

function describe({ ledger, gauge }: Scene, { blocks, stubs, freed }: Plan): string[] {
  const rows = [
    ...blocks.map(({ span, topic }) => `  digest ${span}, old: ${oneLine(topic, 48)}`),
    ...stubs.map(({ message, call, reason }) => {
      return `  stub   ${messageRef(ledger.messages.get(message)?.ref ?? 0)}${call ? `.${call}` : ""}, ${reason}`
    }),
  ]
  const rest = rows.length > MOST_ROWS ? [`  and ${rows.length - MOST_ROWS} more`] : []
  return [
    `The next batch would free ${formatTokens(freed * gauge.density)} tokens:`,
    ...rows.slice(0, MOST_ROWS),
    ...rest,
  ]
}

function emergency(scene: Scene): string[] {
  const found = planEmergency(scene)
  if (found.kind === "futile") return [`Over the limit, but ${floorReport(scene)}`]
  if (found.kind === "wait") return [`Over the limit, and waiting: ${found.reason}.`]
  const summarised = found.summary && formatTokens(found.summary.tokens * scene.gauge.density)
  const summary = summarised ? [`It would also summarise the oldest ${summarised} tokens.`] : []
  return [...describe(scene, found.plan), ...summary, "It runs with the next request, which is over the limit."]
}

function routine(scene: Scene): string[] {
  const planned = planRoutine(scene)
  if (isEmpty(planned)) return ["There is nothing to take: all in view is recent, protected or in use."]
  const hold = routineHold(scene)
  const { run, reason } = judge(scene, planned, Date.now())
  const when = hold
    ? `It waits: ${hold}. Otherwise ${reason}.`
    : `It ${run ? "runs with the next request" : "waits"}: ${reason}.`
  return [...describe(scene, planned), when]
}

export const plan: Handler = (context) => {
  const scene = context.scene()
  return (isOver(scene) ? emergency(scene) : routine(scene)).join("\n")
}
