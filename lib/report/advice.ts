// Replays each session under a few other settings, to find one that would have helped this user.
import { sum } from "../conversation/tokens.ts"
import type { Figures } from "../replay/figures.ts"
import type { Harm } from "../replay/needs.ts"
import { type Scene, setScene } from "../replay/scene.ts"
import { playWithPlugin } from "../replay/with-plugin.ts"
import { addCounts } from "../text/values.ts"
import { type Change, variantsOf } from "./changes.ts"
import type { Settings } from "./settings.ts"

export interface Trial extends Change {
  /** Against the plugin under the user's own settings. Negative for a loss. */
  savedUsd: number
  savedShare: number
  /** Over all the sessions, to set beside the total's `harm`. */
  harm: Harm
}

export interface Advice {
  /** The most saving first. */
  trials: Trial[]
  /** Unset if none gains enough. */
  best?: Trial
}

/** What one change did to one session. */
export interface Outcome {
  change: Change
  isWanted: boolean
  savedUsd: number
  addedHarm: Harm
}

/** A smaller gain is within a replay's error. */
export const LEAST_GAIN = 0.03

const negated = (harm: Harm): Harm => ({
  ...harm,
  ...Object.fromEntries(Object.entries(harm).map(([kind, count]) => [kind, -count])),
})

/** `own` are the session's figures under the user's own settings. With no dollars there is nothing to advise on. */
export async function tryChanges(scene: Scene, settings: Settings, own: Figures): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  for (const { change, isWanted, conditions } of own.with.usd ? variantsOf(scene, settings) : []) {
    const { bill, harm } = await playWithPlugin(await setScene(scene.recording, { ...scene.conditions, ...conditions }))
    const savedUsd = own.with.usd - bill.usd
    outcomes.push({ change, isWanted, savedUsd, addedHarm: addCounts(harm, negated(own.harm)) })
  }
  return outcomes
}

const keyOf = ({ file, line }: Change): string => `${file} ${line}`

/** A session that a change does not reach counts as it is. */
export function advise(outcomes: readonly Outcome[], total: Figures): Advice {
  const wanted = new Map(outcomes.filter(({ isWanted }) => isWanted).map(({ change }) => [keyOf(change), change]))
  const trials = [...wanted].map(([key, change]): Trial => {
    const own = outcomes.filter((outcome) => keyOf(outcome.change) === key)
    const savedUsd = sum(own, (outcome) => outcome.savedUsd)
    const harm = own.map(({ addedHarm }) => addedHarm).reduce(addCounts, total.harm)
    return { ...change, savedUsd, savedShare: savedUsd / total.with.usd, harm }
  })
  trials.sort((a, b) => b.savedUsd - a.savedUsd)
  return { trials, best: trials.find(({ savedShare }) => savedShare >= LEAST_GAIN) }
}
