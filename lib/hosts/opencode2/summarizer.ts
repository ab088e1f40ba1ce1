import { splitModelName } from "../../cost/model.ts"
import type { Completion } from "../../session/host.ts"
import type { PluginContext } from "./api.ts"

type Generate = Parameters<PluginContext["generate"]["text"]>[0]

export function complete(
  context: PluginContext,
  { model, system, prompt, signal }: Completion,
): Promise<{ text: string }> {
  const { providerID, modelID: id } = splitModelName(model.name)
  return context.generate.text({ prompt: `${system}\n\n${prompt}`, model: { providerID, id } } as Generate, { signal })
}
