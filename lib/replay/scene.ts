// What every run of one recording shares: its models, how its provider counted, and what that said of its cache.

import { type Config, DEFAULTS } from "../config/schema.ts"
import { configFor } from "../config/scopes.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { familyOf } from "../cost/families.ts"
import { type Model, type Prices, unknownModel, unwarmed, withSettings } from "../cost/model.ts"
import type { Prompts } from "../prompts.ts"
import { type Counting, recordedCounting, withFrame } from "./counting.ts"
import { modelsOf, type Recording } from "./recording.ts"
import { type CacheReports, cacheReports, HOUR_MS, reportsOn, underHourCache } from "./reported.ts"
import { windowsFor } from "./window.ts"

/** The user's settings, and their own prompt texts. */
export interface Setup {
  config: Config
  overrides?: Partial<Prompts>
}

export interface Conditions extends Setup {
  /** In place of each model's context window, and of the size of the system prompt and tools. */
  window?: ProviderTokens
  frame?: ProviderTokens
  /** In place of the catalogue's and the config's, for every model and at every size. */
  prices?: Prices
  /** The models that have a one-hour cache, whatever the catalogue says. */
  hourCache: readonly string[]
  /** What the host's catalogue says of a model. */
  model(name: string): Promise<Model>
}

export interface Scene extends Setup {
  recording: Recording
  conditions: Conditions
  /** The names of the models that answered. */
  used: string[]
  counting: Counting
  reports: CacheReports
  /** With the settings for this agent, and in the window that the recording is played in. */
  model(name: string, agent?: string): Model
}

export async function setScene(recording: Recording, conditions: Conditions): Promise<Scene> {
  const { overrides, window, frame, prices, hourCache } = conditions
  const config = prices ? withoutPrices(conditions.config) : conditions.config
  const used = modelsOf(recording)
  const recorded = recordedCounting(recording)
  const reported = cacheReports(recording, recorded)
  const counting = frame ? withFrame(recorded, frame) : recorded
  const inWindow = windowsFor(recording, counting, window)
  const priced = (model: Model): Model => (prices ? withPrices(model, prices, reported) : model)
  const catalogue = new Map<string, Model>()
  for (const name of [...used, config.summarizer.model]) {
    if (!name) continue
    const listed = { ...(await conditions.model(name)), ...(hourCache.includes(name) && { cacheTtlMs: HOUR_MS }) }
    const model = priced(inWindow(listed.window ? listed : { ...listed, countsNewResults: recording.host === 2 }))
    catalogue.set(name, recording.subagent ? unwarmed(model) : model)
  }
  const model = (name: string, agent?: string): Model =>
    withSettings(catalogue.get(name) ?? priced(inWindow(unknownModel(name))), configFor(config, { model: name, agent }))
  const reports = used.filter((name) => (model(name).cacheTtlMs ?? 0) >= HOUR_MS).reduce(underHourCache, reported)
  return { recording, conditions, config, overrides, used, counting, reports, model }
}

/** A family that is known to charge nothing for a write is billed none, unless its provider has counted some. */
function withPrices(model: Model, prices: Prices, reports: CacheReports): Model {
  const family = familyOf(model)
  const isFree =
    family && !family.cache?.write && !reportsOn(reports, model.name).some(({ everWritten }) => everWritten)
  return { ...model, prices: isFree ? { ...prices, cacheWrite: 0 } : prices, tiers: undefined, local: false }
}

/** For every model and agent too, since the plugin would put these over the given ones. */
function withoutPrices(config: Config): Config {
  const unpriced = <Settings extends { provider?: object }>(settings: Settings): Settings => ({
    ...settings,
    provider: { ...settings.provider, prices: DEFAULTS.provider.prices },
  })
  const each = (scopes: Config["models"]): Config["models"] =>
    Object.fromEntries(Object.entries(scopes).map(([pattern, settings]) => [pattern, unpriced(settings)]))
  return { ...unpriced(config), models: each(config.models), agents: each(config.agents) }
}
