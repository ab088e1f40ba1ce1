import type { Config } from "../config/schema.ts"
import { estimateTokens, sum } from "../conversation/tokens.ts"
import type { PendingRequest } from "../cost/cache.ts"
import { type Calibration, requestSize, toProviderTokens } from "../cost/calibration.ts"
import { type Limits, resolveLimits } from "../cost/limits.ts"
import type { Model } from "../cost/model.ts"
import type { Rendering } from "../pipeline/render.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { viewTokens } from "../pipeline/view.ts"

/** All that a decision rests on. Policy is pure functions of a snapshot. */
export interface Snapshot extends PendingRequest {
  config: Config
  limits: Limits
  manual: boolean
}

export function createSnapshot(rendering: Rendering, config: Config, model: Model, calibration: Calibration): Snapshot {
  const written = activeBlocks(rendering.coverage).filter(({ origin }) => origin === "model" || origin === "import")
  const summaries = toProviderTokens(
    calibration,
    sum(written, ({ summary }) => estimateTokens(summary)),
  )
  const size = viewTokens(rendering.view)
  return {
    ...rendering,
    config,
    model,
    calibration,
    limits: resolveLimits(config, model, summaries),
    viewTokens: size,
    requestTokens: requestSize(calibration, size),
    manual: rendering.ledger.manual ?? config.manualMode.enabled,
  }
}
