import type { Config } from "../config/schema.ts"
import type { Conversation } from "../conversation/message.ts"
import type { Workspace } from "../conversation/paths.ts"
import { estimateTokens, sum } from "../conversation/tokens.ts"
import { type Calibration, requestSize, toProviderTokens } from "../cost/calibration.ts"
import type { PendingRequest } from "../cost/forecast.ts"
import { type Model, withSettings } from "../cost/model.ts"
import type { Earlier } from "../pipeline/copies.ts"
import type { Rendering } from "../pipeline/render.ts"
import { activeBlocks, existsIn } from "../pipeline/sync.ts"
import { viewTokens } from "../pipeline/view.ts"
import { memoize } from "../text/memo.ts"
import { type Limits, resolveLimits } from "./limits.ts"

/** All that a decision rests on. Policy is pure functions of a snapshot. */
export interface Snapshot extends PendingRequest, Environment {
  limits: Limits
  manual: boolean
  /** By `/dcp off`, or by the config. Nothing more is taken, though what has been may stay out: see policy/off.ts. */
  off: boolean
}

/** What a snapshot holds besides the session's messages and ledger. */
export interface Environment {
  /** With the settings for the request's model and agent applied. */
  config: Config
  workspace: Workspace

  model: Model
  calibration: Calibration
  /** False if the request's agent is not offered `dcp_recall`, and so could not get back what we take. */
  canRecall: boolean
}

/** The whole session in the order of time, with what a native compaction took or cut. */
export const historyOf = memoize(({ conversation, earlier }: Snapshot): Conversation => {
  if (!earlier) return conversation
  const isEarlier = keysOf(earlier)
  return earlier.messages.concat(conversation.filter(({ key }) => !isEarlier(key)))
})

const keysOf = memoize(({ messages }: Earlier) => existsIn(messages))

export function createSnapshot(rendering: Rendering, environment: Environment): Snapshot {
  const { config, workspace, calibration, canRecall } = environment
  const model = withSettings(environment.model, config)
  const written = activeBlocks(rendering.coverage).filter(({ origin }) => origin === "model" || origin === "import")
  const summaries = toProviderTokens(
    calibration,
    sum(written, ({ summary }) => estimateTokens(summary)),
  )
  const size = viewTokens(rendering.view)
  return {
    ...rendering,
    config,
    workspace,
    model,
    calibration,
    canRecall,
    limits: resolveLimits(config, model, summaries, calibration),
    viewTokens: size,
    requestTokens: requestSize(calibration, size),
    manual: rendering.ledger.manual ?? config.manualMode.enabled,
    off: rendering.ledger.off || !config.enabled,
  }
}
