// The real plugin, on a host that is only a recording.

import type { Conversation } from "../conversation/message.ts"
import { estimateTokens, type ProviderTokens } from "../conversation/tokens.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import type { Host } from "../session/host.ts"
import { viewForRequest } from "../session/request.ts"
import { createRuntime } from "../session/runtime.ts"
import { viewForSideRequest } from "../session/side-request.ts"
import { type BatchReport, describeTaken, namingIn } from "./batches.ts"
import { MemoryStore } from "./memory-store.ts"
import { Meter, type Totals } from "./meter.ts"
import { type PendingStep, play, type Stage, type Trace, type Viewer } from "./play.ts"
import type { Scene } from "./scene.ts"
import { counted, sizeOf } from "./sent.ts"
import { fillerSummary } from "./stand-in.ts"

export interface PluginRun extends Trace {
  /** With the plugin's prompt and tools in every request, and its summariser's calls. */
  bill: Totals
  batches: BatchReport[]
  /** At each step, or 0 where the plugin was off. */
  upperLimit: ProviderTokens[]
  /** The size of the plugin's own instructions and tools. */
  promptTokens: ProviderTokens
  /** What the plugin would have warned the user of. */
  warnings: string[]
}

/** Only a run that `explains` lists its batches. */
export async function playWithPlugin(
  scene: Scene,
  { explains = false, onStep }: Pick<Stage, "onStep"> & { explains?: boolean } = {},
): Promise<PluginRun> {
  const { recording, config, overrides, counting, model: findModel } = scene
  const { id, subagent, directory, root } = recording
  const meter = new Meter()
  const upperLimit: ProviderTokens[] = []
  const batches: BatchReport[] = []
  const warnings: string[] = []
  let pending: Omit<PendingStep, "model"> = { conversation: [], time: 0, step: 0 }
  /** All that came before the last compaction. */
  let past: Conversation = []

  const host: Host = {
    info: async () => ({ subagent }),
    async history() {
      const isPast = existsIn(past)
      return {
        all: [...past, ...pending.conversation.filter(({ key }) => !isPast(key))],
        current: pending.conversation,
      }
    },
    model: async (name) => findModel(name),
    async complete({ model, system, prompt }) {
      const size = estimateTokens(system + prompt)
      const text = fillerSummary(size)
      const output = counted(counting, estimateTokens(text))
      meter.sendUncached(counted(counting, size), { model, output, inputFor: "summaries", outputFor: "summaries" })
      return { text }
    },
    async notify(_id, { level, text }) {
      if (level === "warning") warnings.push(text)
    },
    publish: async () => undefined,
  }
  const store = new MemoryStore()
  const loaded = { config: { ...config, debug: false }, files: [], layers: [], faults: [], inert: [] }
  const workspace = directory ? { directory, root } : undefined
  // The files are no longer as the session saw them, so a replay makes no records.
  const readFile = (): undefined => undefined
  const now = (): number => pending.time
  const runtime = createRuntime({ host, readFile, store, loaded, workspace, overrides, now, hasSidebar: false })
  const session = runtime.sessions.get(id)

  runtime.onBatch = (snapshot, batch) => {
    const { step } = pending
    if (!step || !explains) return
    const freed = sizeOf(snapshot.view, counting) - sizeOf(render(snapshot.conversation, session.ledger).view, counting)
    const taken = describeTaken({ ...snapshot, workspace: namingIn(recording) }, batch)
    batches.push({ step, cause: batch.cause, reason: batch.reason, freed, taken })
  }

  const promptTokens = counted(counting, runtime.ownFrame)
  const { calibration } = counting
  const frame = { tokens: toEstimatedTokens(calibration, calibration.frame + promptTokens), seen: "all" } as const
  const offers = async (): Promise<boolean> => true
  const viewer: Viewer = {
    promptTokens,
    async forStep(request) {
      pending = request
      const { conversation, model, agent, step } = request
      const view = await viewForRequest(runtime, session, { conversation, model: model.name, agent, frame, offers })
      const { limits, manual, off } = session.lastGood ?? {}
      if (step) upperLimit[step - 1] = limits && !off ? limits[manual ? "hardLimit" : "max"] : 0
      return view
    },
    async forSummary(conversation, head) {
      pending = { ...pending, conversation }
      past = (await host.history(id)).all
      return viewForSideRequest(runtime, session, head, { partial: true })
    },
  }
  const trace = await play(scene, { viewer, meter, compactsWhenFull: true, onStep }).finally(() =>
    runtime.sessions.close(),
  )
  return { ...trace, bill: meter.bill, batches, upperLimit, promptTokens, warnings }
}
