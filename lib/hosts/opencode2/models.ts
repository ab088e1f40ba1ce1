import { BINDING_CLAUDE, bindsReasoning, familyOf, isLocal, speaksAnthropic, versionIn } from "../../cost/families.ts"
import { type Model, readPrices, unknownModel } from "../../cost/model.ts"
import type { PluginContext } from "./api.ts"
import { durationMs, type HostSettings, readHostSettings } from "./settings.ts"

export type ModelList = Awaited<ReturnType<PluginContext["model"]["list"]>>

export const findModel = async (context: PluginContext, name: string): Promise<Model> =>
  readModel(await context.model.list(), name, context.location)

/** `location` is where the host's config files are looked for. */
export function readModel({ data }: ModelList, name: string, location: PluginContext["location"]): Model {
  const found = data.find(({ providerID, id }) => `${providerID}/${id}` === name)
  if (!found) return unknownModel(name)
  const { cost, limit, settings, modelID: apiID } = found
  const { buffer, warmingMs, warmingEveryMs } = readHostSettings(location)
  const prices = readPrices(cost.find(({ tier }) => !tier))
  const sdk = found.package ?? ""
  // The host's own rule for asking the provider to drop thinking that an edit has made invalid.
  const dropsStaleReasoning =
    speaksAnthropic(sdk) &&
    (found.compatibility?.supportsThinkingBlockBinding ??
      (/(^|[./])claude-[a-z]+-\d/i.test(apiID) && (versionIn(apiID) ?? 0) >= BINDING_CLAUDE))
  // Claude Code keeps the session itself, and is never sent its thinking back.
  const sendsReasoning = found.providerID !== "claude-agent"
  return {
    name,
    apiID,
    window: limit.context,
    compactsAt: compactsAt(Math.min(limit.input || limit.context, limit.context || Number.POSITIVE_INFINITY), buffer),
    countsNewResults: true,
    prices,
    tiers: cost.flatMap((entry) => (entry.tier ? { above: entry.tier.size, prices: readPrices(entry) } : [])),
    local: isLocal(name, settings?.baseURL, prices.input),
    cacheTtlMs: durationMs(settings?.cache?.ttl),
    warmingMs,
    warmingEveryMs,
    bindsReasoning: sendsReasoning && !dropsStaleReasoning && bindsReasoning({ name, apiID }),
    mediaTokens: familyOf({ name, apiID })?.mediaTokens,
  }
}

/** The host's own rule. */
export function compactsAt(window: number, buffer?: HostSettings["buffer"]): number {
  const wanted = typeof buffer === "string" ? Math.round((window * Number.parseFloat(buffer)) / 100) : buffer
  if (wanted !== undefined && wanted < window) return window - wanted
  return window - Math.max(Math.floor(window * 0.15), window >= 32_000 ? 16_000 : 0)
}
