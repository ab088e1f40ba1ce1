// What every run of one recording shares: its models, how its provider counted, and what that said of its cache.

import type { Config } from "../config/schema.ts"
import { configFor } from "../config/scopes.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { type Model, unknownModel, unwarmed, withSettings } from "../cost/model.ts"
import type { Prompts } from "../prompts.ts"
import { type Counting, recordedCounting } from "./counting.ts"
import type { Recording } from "./recording.ts"
import { type CacheReports, cacheReports } from "./reported.ts"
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
  /** What the host's catalogue says of a model. */
  model(name: string): Promise<Model>
}

export interface Scene extends Setup {
  recording: Recording
  /** The names of the models that answered. */
  used: string[]
  counting: Counting
  reports: CacheReports
  /** With the settings for this agent, and in the window that the recording is played in. */
  model(name: string, agent?: string): Model
}

export async function setScene(recording: Recording, conditions: Conditions): Promise<Scene> {
  const { config, overrides, window, frame } = conditions
  const used = [...new Set(recording.events.flatMap((event) => (event.kind === "prompt" ? [] : event.model)))]
  const recorded = recordedCounting(recording)
  const counting = { ...recorded, calibration: { ...recorded.calibration, frame: frame ?? recorded.calibration.frame } }
  const inWindow = windowsFor(recording, counting, window)
  const catalogue = new Map<string, Model>()
  for (const name of [...used, config.summarizer.model]) {
    if (!name) continue
    const listed = await conditions.model(name)
    const model = inWindow(listed.window ? listed : { ...listed, countsNewResults: recording.host === 2 })
    catalogue.set(name, recording.subagent ? unwarmed(model) : model)
  }
  const model = (name: string, agent?: string): Model =>
    withSettings(catalogue.get(name) ?? inWindow(unknownModel(name)), configFor(config, { model: name, agent }))
  return { recording, config, overrides, used, counting, reports: cacheReports(recording, recorded), model }
}
