import type { Config, Limit } from "../config/schema.ts"
import { matchingPatterns } from "../config/scopes.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { type Calibration, toProviderTokens, UNCALIBRATED } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import { HEADROOM, LOWER_LIMIT, UPPER_LIMIT } from "./tuning.ts"

/** Sizes of the whole request. */
export interface Limits {
  /** Below this, nothing automatic happens. */
  min: ProviderTokens
  /** Above this, an emergency batch is due. Infinite if it goes by a window that is not known. */
  max: ProviderTokens
  /** Above this the host is about to compact, and an emergency batch runs without any cooldown. */
  hardLimit: ProviderTokens
  /** Where the host compacts, or a request would have too many bytes. */
  ceiling: ProviderTokens
}

/** Text as JSON, with its escapes. */
export const WIRE_BYTES_PER_TOKEN = 4.6
const LARGEST_WINDOW = 1e6

export const maxRequestBytes = ({ provider }: Config): number => provider.maxRequestMegabytes * 1e6

export function resolveLimits(
  config: Config,
  model: Model,
  summaryTokens: ProviderTokens = 0,
  calibration: Calibration = { ...UNCALIBRATED, measured: true },
): Limits {
  const { compress } = config
  const byBytes = toProviderTokens(calibration, maxRequestBytes(config) / WIRE_BYTES_PER_TOKEN)
  const hard = byBytes < (model.compactsAt || LARGEST_WINDOW) ? byBytes : model.compactsAt || Number.POSITIVE_INFINITY
  const share = model.countsNewResults || !calibration.measured ? HEADROOM.wide : HEADROOM.forReply
  const headroom = Math.min(hard * share, HEADROOM.mostTokens)
  const setMax = forModel(compress.modelMaxLimits, model) ?? compress.maxContextLimit
  const wantedMax = setMax === "auto" ? autoMax(model) : inTokens(setMax, model)
  const buffer = compress.summaryBuffer ? summaryTokens : 0
  const max = Math.round(Math.min((wantedMax ?? Number.POSITIVE_INFINITY) + buffer, hard - headroom))

  const setMin = forModel(compress.modelMinLimits, model) ?? compress.minContextLimit
  const auto = Math.min(
    LOWER_LIMIT.tokens * Math.sqrt(model.window / LOWER_LIMIT.inWindow || 1),
    max * LOWER_LIMIT.mostShareOfUpper,
  )
  const min = setMin === "auto" ? auto : (inTokens(setMin, model) ?? auto)
  return { min: Math.round(Math.min(min, max)), max, hardLimit: Math.round(hard - headroom / 2), ceiling: hard }
}

function autoMax({ window }: Model): number | undefined {
  const { share, leastTokens, mostShare } = UPPER_LIMIT
  return window ? Math.max(window * share, Math.min(leastTokens, window * mostShare)) : undefined
}

function forModel(limits: Record<string, Limit>, { name }: Model): Limit | undefined {
  const best = matchingPatterns(limits, name).at(-1)
  return best === undefined ? undefined : limits[best]
}

function inTokens(limit: Limit, { window }: Model): number | undefined {
  if (typeof limit === "number") return limit
  return window ? (window * Math.min(100, Number.parseFloat(limit))) / 100 : undefined
}
