// One session, played without the plugin and with it.
import { configFor } from "../config/scopes.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { type Model, unknownModel, unwarmed, withSettings } from "../cost/model.ts"
import type { BatchReport } from "./batches.ts"
import { recordedCounting } from "./counting.ts"
import { Meter, type Totals } from "./meter.ts"
import type { Harm } from "./needs.ts"
import type { ReportOptions } from "./options.ts"
import { play } from "./play.ts"
import { type Setup, startPlugin } from "./plugin-viewer.ts"
import type { About, Recording } from "./recording.ts"
import { plainViewer } from "./sent.ts"
import { windowsFor } from "./window.ts"

/** The figures that a session and the total both have. */
export interface Figures {
  steps: number
  without: Totals
  with: Totals
  /** The input bill with the plugin over that without. Where there is no price, by the cache's weights alone. */
  inputRatio: number
  /** Negative for a loss. */
  savedUsd: number
  /** With the plugin, and without it, where only the host's compactions take anything. */
  harm: Harm
  harmWithout: Harm
}

export interface Comparison extends About, Figures {
  /** Its figures leave out what it copied from its parent. */
  fork: boolean
  models: { name: string; priced: boolean }[]
  /** The size of each step's request. */
  context: { without: ProviderTokens[]; with: ProviderTokens[] }
  /** The steps before which the host compacted. */
  compactedAt: { without: number[]; with: number[] }
  refetchedAt: number[]
  batches: BatchReport[]
  warnings: string[]
}

export interface Conditions extends Setup, Pick<ReportOptions, "window" | "frame"> {
  /** What the host's catalogue says of a model. */
  model(name: string): Promise<Model>
  onStep?(step: number): void
}

export function compareBills(without: Totals, withPlugin: Totals): Pick<Figures, "inputRatio" | "savedUsd"> {
  const measure = without.inputUsd > 0 ? "inputUsd" : "weightedInputTokens"
  const inputRatio = without[measure] ? withPlugin[measure] / without[measure] : 1
  return { inputRatio, savedUsd: without.usd - withPlugin.usd }
}

export async function compare(recording: Recording, conditions: Conditions): Promise<Comparison> {
  const { events, copied, root, host, ...about } = recording
  const { window, frame, onStep } = conditions
  const used = [...new Set(events.flatMap((event) => (event.kind === "prompt" ? [] : event.model)))]
  const catalogue = new Map<string, Model>()
  for (const name of [...used, conditions.config.summarizer.model]) {
    if (!name) continue
    const listed = await conditions.model(name)
    const model = listed.window ? listed : { ...listed, countsNewResults: host === 2 }
    catalogue.set(name, recording.subagent ? unwarmed(model) : model)
  }
  const counting = recordedCounting(recording, frame)
  const windows = windowsFor(recording, counting, window)
  const model = (name: string, agent?: string): Model =>
    windows(
      withSettings(catalogue.get(name) ?? unknownModel(name), configFor(conditions.config, { model: name, agent })),
    )

  const plainMeter = new Meter()
  const plain = await play(recording, {
    viewer: plainViewer(plainMeter, counting, model),
    meter: plainMeter,
    counting,
    model,
    // A recording with no plugin already has each compaction that its own window called for.
    compactsWhenFull: window !== undefined || recording.ranWithPlugin,
  })

  const { viewer, meter, batches, warnings, close } = startPlugin(recording, conditions, counting, model)
  const pruned = await play(recording, { viewer, meter, counting, model, compactsWhenFull: true, onStep }).finally(
    close,
  )

  return {
    ...about,
    fork: copied > 0,
    models: used.map((name) => ({ name, priced: model(name).prices.input > 0 })),
    steps: plain.context.length,
    without: plainMeter.bill,
    with: meter.bill,
    ...compareBills(plainMeter.bill, meter.bill),
    harm: pruned.harm,
    harmWithout: plain.harm,
    context: { without: plain.context, with: pruned.context },
    compactedAt: { without: plain.compactedAt, with: pruned.compactedAt },
    refetchedAt: pruned.refetches.map(({ step }) => step),
    batches,
    warnings,
  }
}
