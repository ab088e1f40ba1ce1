// Replays each session under a few other settings, to find one that would have helped this user.
import type { Config } from "../config/schema.ts"
import { sum } from "../conversation/tokens.ts"
import { type Model, splitModelName } from "../cost/model.ts"
import { resolveLimits } from "../policy/limits.ts"
import { playWithPlugin } from "../replay/compare.ts"
import type { Figures } from "../replay/figures.ts"
import { type Harm, noHarm } from "../replay/needs.ts"
import type { Scene } from "../replay/scene.ts"
import { addCounts } from "../text/values.ts"

/** A change that the user could make. */
interface Change {
  setting: string
  file: "dcp.jsonc" | "opencode.json"
  /** What to paste into the file's top-level object. */
  line: string
}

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
export interface Outcome extends Change {
  savedUsd: number
  addedHarm: Harm
}

/** A smaller gain is within a replay's error. */
export const LEAST_GAIN = 0.03
const LOWER_CAP = 100_000
const HOUR_MS = 3_600_000
const SHORT_CACHE_MS = 5 * 60_000

type Variant = Change & { scene: Scene }

const withConfig = (scene: Scene, setting: string, config: Config, pasted: object): Variant => ({
  setting,
  file: "dcp.jsonc",
  line: pasteable(pasted),
  scene: { ...scene, config },
})

const pasteable = (settings: object): string => JSON.stringify(settings, null, 1).replace(/\n */g, " ").slice(2, -2)

function lowerUpperLimit(scene: Scene): Variant[] {
  const { config, used, model } = scene
  if (used.every((name) => resolveLimits(config, model(name)).max <= LOWER_CAP)) return []
  const compress = { maxContextLimit: LOWER_CAP }
  const changed = { ...config, compress: { ...config.compress, ...compress } }
  return [withConfig(scene, `An upper limit of ${LOWER_CAP / 1000}K tokens`, changed, { compress })]
}

function otherContextMode(scene: Scene): Variant[] {
  const contextMode = scene.config.contextMode === "max" ? "low" : "max"
  const setting = contextMode === "max" ? "Pruning only when the window is nearly full" : "Pruning whenever it pays"
  return [withConfig(scene, setting, { ...scene.config, contextMode }, { contextMode })]
}

/** Only Anthropic's own API is known to take the option on both hosts. It is set for each model. */
const offersHourCache = ({ name, cacheTtlMs = 0, cacheMinutes }: Model): boolean =>
  name.startsWith("anthropic/") && cacheTtlMs < HOUR_MS && cacheMinutes === undefined

function hourCache(scene: Scene): Variant[] {
  const { recording, used, model } = scene
  const hasOneAlready = (name: string): boolean =>
    [...scene.reports.values()].some(
      ({ model, idleMs, conversation }) => model === name && idleMs > 2 * SHORT_CACHE_MS && conversation > 1 / 2,
    )
  return used
    .filter((name) => offersHourCache(model(name)) && !hasOneAlready(name))
    .map((name) => {
      const { providerID, modelID } = splitModelName(name)
      const forModel = (entry: object): object => ({ [providerID]: { models: { [modelID]: entry } } })
      const pasted =
        recording.host === 1
          ? { provider: forModel({ options: { cacheControl: { type: "ephemeral", ttl: "1h" } } }) }
          : { providers: forModel({ settings: { cache: { ttl: "1h" } } }) }
      // What the provider reported after a pause was of the short cache, so there the replay's own cache decides.
      const reports = [...scene.reports].filter(
        ([, { model, everHit, idleMs }]) => model !== name || !everHit || idleMs <= SHORT_CACHE_MS || idleMs > HOUR_MS,
      )
      const longer: Scene["model"] = (other, agent) => ({
        ...model(other, agent),
        ...(other === name && { cacheTtlMs: HOUR_MS }),
      })
      return {
        setting: `A one-hour cache for ${modelID}`,
        file: "opencode.json",
        line: pasteable(pasted),
        scene: { ...scene, reports: new Map(reports), model: longer },
      }
    })
}

const negated = (harm: Harm): Harm => ({
  ...harm,
  ...Object.fromEntries(Object.entries(harm).map(([kind, count]) => [kind, -count])),
})

/** `own` are the session's figures under the user's own settings. With no dollars there is nothing to advise on. */
export async function tryChanges(scene: Scene, own: Figures): Promise<Outcome[]> {
  const variants = own.with.usd ? [lowerUpperLimit, otherContextMode, hourCache].flatMap((vary) => vary(scene)) : []
  const outcomes: Outcome[] = []
  for (const { scene: changed, ...change } of variants) {
    const { meter, harm } = await playWithPlugin(changed)
    outcomes.push({ ...change, savedUsd: own.with.usd - meter.bill.usd, addedHarm: addCounts(harm, negated(own.harm)) })
  }
  return outcomes
}

/** A session that a change does not apply to counts as it is. */
export function advise(outcomes: readonly Outcome[], total: Figures): Advice {
  const changes = new Map(outcomes.map(({ setting, file, line }) => [line, { setting, file, line }]))
  const trials = [...changes.values()].map((change): Trial => {
    const own = outcomes.filter(({ line }) => line === change.line)
    const savedUsd = sum(own, (outcome) => outcome.savedUsd)
    const added = own.map(({ addedHarm }) => addedHarm).reduce(addCounts, noHarm())
    return { ...change, savedUsd, savedShare: savedUsd / total.with.usd, harm: addCounts(total.harm, added) }
  })
  trials.sort((a, b) => b.savedUsd - a.savedUsd)
  return { trials, best: trials.find(({ savedShare }) => savedShare >= LEAST_GAIN) }
}
