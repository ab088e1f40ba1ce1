import type { Config } from "../config/schema.ts"
import { sum, tokensOf } from "../conversation/tokens.ts"
import type { Rendering } from "../pipeline/render.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { viewTokens } from "../pipeline/view.ts"
import { type Gauge, sizeOf } from "./gauge.ts"
import { type Limits, limitsOf } from "./limits.ts"
import type { Model } from "./model.ts"

/** All that a decision rests on. Policy is pure functions of a scene. */
export interface Scene extends Rendering {
  config: Config
  model: Model
  gauge: Gauge
  limits: Limits
  /** The view's size as an estimate. */
  estimate: number
  /** The whole next request, in the provider's tokens. */
  pressure: number
  manual: boolean
}

export function sceneOf(rendering: Rendering, config: Config, model: Model, gauge: Gauge): Scene {
  const written = activeBlocks(rendering.coverage).filter(({ origin }) => origin === "model" || origin === "import")
  const summaries = gauge.density * sum(written, ({ summary }) => tokensOf(summary))
  const estimate = viewTokens(rendering.view)
  return {
    ...rendering,
    config,
    model,
    gauge,
    limits: limitsOf(config, model, summaries),
    estimate,
    pressure: sizeOf(gauge, estimate),
    manual: rendering.ledger.manual ?? config.manualMode.enabled,
  }
}
