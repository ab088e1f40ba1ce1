// The user's config and prompt files, read again whenever one of them has changed.

import { isDeepStrictEqual } from "node:util"
import { valueAt } from "../text/values.ts"
import { type ConfigSources, configPlaces, type LastGood, type LoadedConfig, loadConfig } from "./load.ts"
import { merge } from "./merge.ts"
import { loadOverrides, type Overrides, overridePaths } from "./overrides.ts"
import { tryStat } from "./places.ts"
import type { Config } from "./schema.ts"
import { FIXED_AT_START } from "./settings.ts"

export interface UserSettings extends LoadedConfig {
  overrides?: Overrides
  /** What has changed in the files, but stays as it was until opencode starts again. */
  needsRestart?: string[]
}

const settingOf = (config: Config, name: string): unknown => valueAt(config, name.split("."))

/** Asking for sizes and times with each request is cheap, and unlike a watcher works on every file system. */
const fingerprint = (paths: readonly string[]): string =>
  paths
    .map((path) => {
      const stats = tryStat(path)
      return stats ? `${path} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : ""
    })
    .join("")

/** Returns a getter, which gives the same object for as long as no file has changed. */
export function liveSettings(sources: ConfigSources): () => UserSettings {
  const lastGood: LastGood = new Map()
  let atStart: UserSettings | undefined
  let latest: { settings: UserSettings; configFiles: string; promptFiles?: string } | undefined

  return () => {
    const configFiles = fingerprint(configPlaces(sources).flat())
    const isSame = latest?.configFiles === configFiles
    if (
      latest &&
      isSame &&
      (latest.promptFiles === undefined || latest.promptFiles === fingerprint(overridePaths(sources)))
    ) {
      return latest.settings
    }
    const loaded = loadConfig(sources, lastGood)
    const { customPrompts } = loaded.config.experimental
    const promptFiles = customPrompts ? fingerprint(overridePaths(sources)) : undefined
    const fresh = { ...loaded, overrides: customPrompts ? loadOverrides(sources) : {} }
    atStart ??= fresh
    latest = { settings: withFixedSettings(fresh, atStart), configFiles, promptFiles }
    return latest.settings
  }
}

function withFixedSettings(fresh: UserSettings, atStart: UserSettings): UserSettings {
  const changed = FIXED_AT_START.filter(
    (name) => !isDeepStrictEqual(settingOf(fresh.config, name), settingOf(atStart.config, name)),
  )
  const kept = changed.map((name) => ({ path: name.split("."), value: settingOf(atStart.config, name) }))
  // The tool's description is registered along with the tool.
  const description = `compress-${atStart.config.compress.mode}` as const
  const isReworded = fresh.overrides?.[description] !== atStart.overrides?.[description]
  return {
    ...fresh,
    config: merge(kept, fresh.config),
    needsRestart: isReworded ? [...changed, `${description}.md`] : changed,
  }
}
