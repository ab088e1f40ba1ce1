// One session, played without the plugin and with it.
import { configFor } from "../config/scopes.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { type Model, unknownModel, unwarmed, withSettings } from "../cost/model.ts"
import type { BatchReport } from "./batches.ts"
import { recordedCounting } from "./counting.ts"
import { Meter, type Totals } from "./meter.ts"
import { type Harm, Needs } from "./needs.ts"
import { play } from "./play.ts"
import { type Setup, startPlugin } from "./plugin-viewer.ts"
import type { About, Recording } from "./recording.ts"
import { plainViewer } from "./sent.ts"

/** The figures that a session and the total both have. */
export interface Figures {
  steps: number
  without: Totals
  with: Totals
  /** The input bill with the plugin over that without. Where there is no price, by the cache's weights alone. */
  inputRatio: number
  /** Negative for a loss. */
  savedUsd: number
  harm: Harm & { refetchUsd: number }
}

export interface Comparison extends About, Figures {
  /** Its figures leave out what it copied from its parent. */
  fork: boolean
  models: { name: string; priced: boolean }[]
  /** The size of each step's request. */
  context: { without: ProviderTokens[]; with: ProviderTokens[] }
  refetchedAt: number[]
  batches: BatchReport[]
  warnings: string[]
}

export interface Conditions extends Setup {
  /** What the host's catalogue says of a model. */
  model(name: string): Promise<Model>
  onStep?(step: number): void
}

const USUAL_WINDOW = 200_000
const ROOM_ABOVE_PEAK = 1.3

export const windowThatFits = (peak: ProviderTokens): ProviderTokens =>
  Math.max(USUAL_WINDOW, Math.round(peak * ROOM_ABOVE_PEAK))

/** The recorded session fitted its model's window, even if the catalogue now gives a smaller one or none. */
function fitted(model: Model, peak: ProviderTokens): Model {
  if (model.window >= peak) return model
  const window = windowThatFits(peak)
  return { ...model, window, compactsAt: window }
}

export function compareBills(without: Totals, withPlugin: Totals): Pick<Figures, "inputRatio" | "savedUsd"> {
  const measure = without.inputUsd > 0 ? "inputUsd" : "weightedInputTokens"
  const inputRatio = without[measure] ? withPlugin[measure] / without[measure] : 1
  return { inputRatio, savedUsd: without.usd - withPlugin.usd }
}

export async function compare(recording: Recording, conditions: Conditions): Promise<Comparison> {
  const { events, copied, root, ...about } = recording
  const used = [...new Set(events.flatMap((event) => (event.kind === "prompt" ? [] : event.model)))]
  const catalogue = new Map<string, Model>()
  for (const name of [...used, conditions.config.summarizer.model]) {
    if (!name) continue
    const model = await conditions.model(name)
    catalogue.set(name, recording.subagent ? unwarmed(model) : model)
  }
  const listed = (name: string, agent?: string): Model =>
    withSettings(catalogue.get(name) ?? unknownModel(name), configFor(conditions.config, { model: name, agent }))
  const counting = recordedCounting(recording)

  const plainMeter = new Meter()
  const plain = await play(recording, {
    viewer: plainViewer(plainMeter, counting, listed),
    meter: plainMeter,
    counting,
    model: listed,
  })

  const model = (name: string, agent?: string): Model => fitted(listed(name, agent), plainMeter.bill.peakTokens)
  const { viewer, meter, batches, warnings, close } = startPlugin(recording, conditions, counting, model)
  const needs = new Needs()
  const pruned = await play(recording, { viewer, meter, counting, model, needs, onStep: conditions.onStep }).finally(
    close,
  )

  return {
    ...about,
    fork: copied > 0,
    models: used.map((name) => ({ name, priced: listed(name).prices.input > 0 })),
    steps: plain.context.length,
    without: plainMeter.bill,
    with: meter.bill,
    ...compareBills(plainMeter.bill, meter.bill),
    harm: { ...needs.harm, refetchUsd: pruned.refetchUsd },
    context: { without: plain.context, with: pruned.context },
    refetchedAt: pruned.refetchedAt,
    batches,
    warnings,
  }
}
