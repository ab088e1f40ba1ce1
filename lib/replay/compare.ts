// One session, played without the plugin and with it.
import type { ProviderTokens } from "../conversation/tokens.ts"
import type { Prices } from "../cost/model.ts"
import { describeForUser } from "../policy/explain.ts"
import { type BatchReport, namingIn } from "./batches.ts"
import { compareBills, type Figures } from "./figures.ts"
import { Meter } from "./meter.ts"
import { splitSaving } from "./parts.ts"
import { NO_PLUGIN, play, type Trace } from "./play.ts"
import { type About, ownSteps } from "./recording.ts"
import { reportsOn } from "./reported.ts"
import type { Scene } from "./scene.ts"
import { playWithPlugin } from "./with-plugin.ts"

export interface Comparison extends About, Figures {
  /** Its figures leave out what it copied from its parent. */
  fork: boolean
  /** The times of its first step and its last, in milliseconds. */
  started: number
  ended: number
  /** With `uncountedWrites`, the provider read from its cache, but never said what it wrote to it. */
  models: { name: string; priced: boolean; prices: Prices; window: ProviderTokens; uncountedWrites: boolean }[]
  /** The size of each step's request. */
  context: { without: ProviderTokens[]; with: ProviderTokens[] }
  /** The plugin's upper limit at each step, or 0 where it was off. */
  upperLimit: ProviderTokens[]
  /** The steps before which the host compacted. */
  compactedAt: { without: number[]; with: number[] }
  refetchedAt: number[]
  /** What was fetched before each of those steps. */
  refetches: { step: number; what: string[] }[]
  batches: BatchReport[]
  /** What the plugin's own instructions and tools add to each request. */
  overhead: { promptTokens: ProviderTokens }
  warnings: string[]
}

function overflows(window: ProviderTokens, ...runs: [plain: Trace, pruned: Trace]): string[] {
  const [without, withPlugin] = runs.map(({ context }) => context.filter((size) => size > window).length)
  const counts = `${without} without the plugin, and ${withPlugin} with it`
  return without || withPlugin ? [`some requests are billed that a provider would refuse as too large: ${counts}`] : []
}

export async function compare(scene: Scene, onStep?: (step: number) => void): Promise<Comparison> {
  const { recording, counting, used, model } = scene
  const { window } = scene.conditions
  const { events, copied, root, host, created, ...about } = recording
  const meter = new Meter()
  // A recording with no plugin already has each compaction that its own window called for.
  const compactsWhenFull = window !== undefined || recording.ranWithPlugin
  const plain = await play(scene, { viewer: NO_PLUGIN, meter, compactsWhenFull })
  const pruned = await playWithPlugin(scene, { explains: true, onStep })

  const steps = ownSteps(recording)
  const { promptTokens, batches } = pruned
  const promptShare = promptTokens / (counting.calibration.frame + promptTokens)
  const runs = { plain, pruned, batches: batches.map(({ step }) => step), promptShare }
  return {
    ...about,
    fork: copied > 0,
    started: steps[0]?.message.time ?? 0,
    ended: steps.at(-1)?.message.time ?? 0,
    models: used.map((name) => {
      const { prices, window } = model(name)
      const uncountedWrites = reportsOn(scene.reports, name).some(({ everHit, everWritten }) => everHit && !everWritten)
      return { name, priced: prices.input > 0, prices, window, uncountedWrites }
    }),
    steps: steps.length,
    pricedSteps: steps.filter((step) => model(step.model, step.agent).prices.input > 0).length,
    uncountedSteps: steps.filter(({ message }) => !message.reply).length,
    ...compareBills(meter.bill, pruned.bill),
    savedUsdBy: splitSaving(runs, "usd"),
    savedTokensBy: splitSaving(runs, "tokens"),
    harm: pruned.harm,
    harmWithout: plain.harm,
    context: { without: plain.context, with: pruned.context },
    upperLimit: pruned.upperLimit,
    compactedAt: { without: plain.compactedAt, with: pruned.compactedAt },
    refetchedAt: pruned.refetches.map(({ step }) => step),
    refetches: pruned.refetches.map(({ step, calls }) => ({
      step,
      what: calls.map((call) => describeForUser(call, namingIn(recording))),
    })),
    batches,
    overhead: { promptTokens },
    warnings: [...pruned.warnings, ...(window ? overflows(window, plain, pruned) : [])],
  }
}
