import { isStep } from "../../conversation/message.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { isShown, itemTokens } from "../../pipeline/view.ts"
import type { Snapshot } from "../snapshot.ts"
import { TAIL_CAP } from "../tuning.ts"

// A tail is given as the index in the view at which it starts.

const stepIndexes = ({ view }: Snapshot): number[] =>
  view.flatMap((item, index) => (isShown(item) && isStep(item.message) ? [index] : []))

/** The newest step and what follows it, which the model has yet to read. */
export const minimalTail = (snapshot: Snapshot): number => stepIndexes(snapshot).at(-1) ?? 0

export function routineTail(snapshot: Snapshot): number {
  const { view, config, limits, calibration } = snapshot
  const cap = toEstimatedTokens(calibration, Math.min(TAIL_CAP.tokens, limits.max * TAIL_CAP.shareOfLimit))
  let start = view.length
  let tokens = 0
  for (const item of view.slice(-Math.floor(config.protectLastN)).reverse()) {
    tokens += itemTokens(item)
    if (tokens > cap) break
    start--
  }
  const { enabled, turns } = config.turnProtection
  const shielded = enabled ? (stepIndexes(snapshot).at(-Math.floor(turns)) ?? 0) : start
  return Math.min(start, shielded, minimalTail(snapshot))
}

/** Half the steps, not under three, and always fewer than there are. */
export const stepsToKeep = (count: number): number =>
  Math.max(1, Math.min(count - 1, Math.max(3, Math.floor(count / 2))))

/** The routine tail, then ever shorter ones down to the minimal. */
export function shrinkingTails(snapshot: Snapshot): number[] {
  const start = routineTail(snapshot)
  const steps = stepIndexes(snapshot).filter((index) => index >= start)
  const tails = [start]
  for (let count = steps.length; count > 1; ) {
    count = stepsToKeep(count)
    tails.push(steps.at(-count) ?? start)
  }
  return [...new Set([...tails, minimalTail(snapshot)])]
}
