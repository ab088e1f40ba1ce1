// The changes that the report may advise, each in the file where it will win.
import { isDeepStrictEqual } from "node:util"
import { userHostFile } from "../config/host-files.ts"
import { OPTIONS, userConfigFile } from "../config/load.ts"
import { merge } from "../config/merge.ts"
import { tryRead } from "../config/read.ts"
import { splitModelName } from "../cost/model.ts"
import { resolveLimits } from "../policy/limits.ts"
import { modelsOf, type Recording } from "../replay/recording.ts"
import { HOUR_MS, showsLongCache } from "../replay/reported.ts"
import type { Conditions, Scene } from "../replay/scene.ts"
import { valueAt } from "../text/values.ts"
import type { Settings } from "./settings.ts"

export interface Change {
  setting: string
  /** The last file that has this setting, or else the user's own. */
  file: string
  /** What to merge into the file's top-level object, or into this plugin's options there. */
  line: string
  inOptions: boolean
  /** All that the file is to hold, where there is none yet. */
  wholeFile?: string
}

/** A change that reaches a session. Once pasted it reaches those that gave no cause for it too, so they count as well. */
export interface Variant {
  change: Change
  isWanted: boolean
  conditions: Partial<Conditions>
}

const LOWER_CAP = 100_000

function changeIn(file: string, setting: string, path: readonly string[], value: unknown, inOptions = false): Change {
  const text = JSON.stringify(
    path.reduceRight((inner, key) => ({ [key]: inner }), value),
    null,
    2,
  )
  const isNew = !file.startsWith("$") && !tryRead(file).includes("{")
  return {
    setting,
    file,
    line: text.replace(/\n */g, " ").slice(2, -2),
    inOptions,
    wholeFile: isNew ? text : undefined,
  }
}

function inConfig(settings: Settings, setting: string, path: string[], value: unknown, isWanted = true): Variant[] {
  const { config, layers, sources, optionsFile = OPTIONS } = settings
  if (valueAt(config, path) === value) return []
  const winner = layers.findLast(({ assignments }) =>
    assignments.some((one) => isDeepStrictEqual(one.path, path)),
  )?.name
  const file = winner === OPTIONS ? optionsFile : (winner ?? userConfigFile(sources))
  const change = changeIn(file, setting, path, value, winner === OPTIONS)
  return [{ change, isWanted, conditions: { config: merge([{ path, value }], config) } }]
}

function lowerUpperLimit({ used, model }: Scene, settings: Settings): Variant[] {
  const isHigher = used.some((name) => resolveLimits(settings.config, model(name)).max > LOWER_CAP)
  const setting = `An upper limit of ${LOWER_CAP / 1000}K tokens`
  return inConfig(settings, setting, ["compress", "maxContextLimit"], LOWER_CAP, isHigher)
}

function otherContextMode(_: Scene, settings: Settings): Variant[] {
  const mode = settings.config.contextMode === "max" ? "low" : "max"
  const setting = mode === "max" ? "Pruning only when the window is nearly full" : "Pruning whenever it pays"
  return inConfig(settings, setting, ["contextMode"], mode)
}

/** Where a model's cache is given its lifetime in opencode's config. Only Anthropic's own API takes it on both hosts. */
function cacheOption({ host }: Recording, { hostFiles }: Settings, name: string) {
  const { providerID, modelID } = splitModelName(name)
  if (providerID !== "anthropic") return undefined
  const { path, hour } =
    host === 1
      ? {
          path: ["provider", providerID, "models", modelID, "options", "cacheControl"],
          hour: { type: "ephemeral", ttl: "1h" },
        }
      : { path: ["providers", providerID, "models", modelID, "settings", "cache"], hour: { ttl: "1h" } }
  const file = hostFiles.findLast(({ value }) => valueAt(value, [...path, "ttl"]) !== undefined)
  return { path, hour, file: file?.name, isSet: valueAt(file?.value, [...path, "ttl"]) === hour.ttl }
}

/** By the files of the session's own project, since the report may have no opencode to ask, or one of another project. */
export const modelsWithHourCache = (recording: Recording, settings: Settings): string[] =>
  modelsOf(recording).filter((name) => cacheOption(recording, settings, name)?.isSet)

function hourCache({ recording, conditions, used, model, reports }: Scene, settings: Settings): Variant[] {
  return used.flatMap((name) => {
    const { cacheTtlMs = 0, cacheMinutes } = model(name)
    const option = cacheOption(recording, settings, name)
    if (!option || cacheTtlMs >= HOUR_MS) return []
    const { file = userHostFile(settings.sources), path, hour } = option
    return {
      change: changeIn(file, `A one-hour cache for ${splitModelName(name).modelID}`, path, hour),
      isWanted: cacheMinutes === undefined && !showsLongCache(reports, name),
      conditions: { hourCache: [...conditions.hourCache, name] },
    }
  })
}

export const variantsOf = (scene: Scene, settings: Settings): Variant[] =>
  [lowerUpperLimit, otherContextMode, hourCache].flatMap((vary) => vary(scene, settings))
