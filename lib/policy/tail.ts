import { isStep } from "../conversation/message.ts"
import { isShown, itemTokens } from "../pipeline/view.ts"
import type { Scene } from "./scene.ts"

// A tail is given as the index in the view at which it starts.

/** So that a few huge results cannot make everything unprunable. */
const TAIL_CAP = { tokens: 20_000, shareOfLimit: 0.3 }

const stepIndexes = ({ view }: Scene): number[] =>
  view.flatMap((item, index) => (isShown(item) && isStep(item.message) ? [index] : []))

/** The newest step and what follows it, which the model has yet to read. */
export const minimalTail = (scene: Scene): number => stepIndexes(scene).at(-1) ?? 0

export function routineTail(scene: Scene): number {
  const { view, config, limits, gauge } = scene
  const cap = Math.min(TAIL_CAP.tokens, limits.max * TAIL_CAP.shareOfLimit) / gauge.density
  let start = view.length
  let tokens = 0
  for (const item of view.slice(-Math.floor(config.protectLastN)).reverse()) {
    tokens += itemTokens(item)
    if (tokens > cap) break
    start--
  }
  const { enabled, turns } = config.turnProtection
  const shielded = enabled ? (stepIndexes(scene).at(-Math.floor(turns)) ?? 0) : start
  return Math.min(start, shielded, minimalTail(scene))
}

/** Half the rounds, not under three, and always fewer than there are. */
export const roundsToKeep = (rounds: number): number =>
  Math.max(1, Math.min(rounds - 1, Math.max(3, Math.floor(rounds / 2))))

/** The routine tail, then ever shorter ones down to the minimal. */
export function shrinkingTails(scene: Scene): number[] {
  const start = routineTail(scene)
  const steps = stepIndexes(scene).filter((index) => index >= start)
  const tails = [start]
  for (let rounds = steps.length; rounds > 1; ) {
    rounds = roundsToKeep(rounds)
    tails.push(steps.at(-rounds) ?? start)
  }
  return [...new Set([...tails, minimalTail(scene)])]
}
