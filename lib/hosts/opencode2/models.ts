import type { Model } from "../../cost/model.ts"
import { isLocal, unknownModel } from "../../cost/model.ts"
import type { PluginContext } from "./api.ts"

export async function findModel(context: PluginContext, name: string): Promise<Model> {
  const found = (await context.model.list()).data.find(({ providerID, id }) => `${providerID}/${id}` === name)
  if (!found) return unknownModel(name)
  const { input = 0, output = 0, cache } = found.cost[0] ?? {}
  return {
    name,
    window: found.limit.context,
    compactsAt: compactsAt(found.limit.input || found.limit.context),
    prices: { input, output, cacheRead: cache?.read ?? 0, cacheWrite: cache?.write ?? 0 },
    local: isLocal(found.providerID, found.settings?.baseURL, input),
  }
}

/** The host's own rule. */
export const compactsAt = (window: number): number =>
  Math.floor(window - Math.max(window * 0.15, window >= 32_000 ? 16_000 : 0))
