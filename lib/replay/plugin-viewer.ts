// The real plugin, on a host that is only a recording.

import type { Conversation } from "../conversation/message.ts"
import { estimateTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import type { View } from "../pipeline/view.ts"
import type { Host } from "../session/host.ts"
import { viewForRequest } from "../session/request.ts"
import { createRuntime } from "../session/runtime.ts"
import { viewForSideRequest } from "../session/side-request.ts"
import { type BatchReport, describeTaken, namingIn } from "./batches.ts"
import { MemoryStore } from "./memory-store.ts"
import { Meter } from "./meter.ts"
import type { Scene } from "./scene.ts"
import { billCompaction, counted, type PendingStep, sendView, summarised, type Viewer } from "./sent.ts"
import { fillerSummary } from "./stand-in.ts"

export interface PluginRun {
  viewer: Viewer
  /** Bills the plugin's prompt and tools with every request, and its summariser's calls. */
  meter: Meter
  batches: BatchReport[]
  /** The size of the plugin's own instructions and tools. */
  promptTokens: ProviderTokens
  /** What the plugin would have warned the user of. */
  warnings: string[]
  close(): void
}

/** Only a run that `explains` lists its batches. */
export function startPlugin(scene: Scene, explains: boolean): PluginRun {
  const { recording, config, overrides, model: findModel } = scene
  const { id, subagent, directory, root } = recording
  const { calibration, hidden } = scene.counting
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
      const text = fillerSummary(size, prompt)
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
    const sizeOf = (view: View): ProviderTokens => sum(sendView(view, "", counting).pieces, ({ tokens }) => tokens)
    const freed = sizeOf(snapshot.view) - sizeOf(render(snapshot.conversation, session.ledger).view)
    batches.push({
      step,
      cause: batch.cause,
      reason: batch.reason,
      freed,
      taken: describeTaken({ ...snapshot, workspace: namingIn(recording) }, batch),
    })
  }

  const promptTokens = counted(scene.counting, runtime.ownFrame)
  const frameTokens = calibration.frame + promptTokens
  const meter = new Meter()
  const counting = { calibration: { ...calibration, frame: frameTokens }, hidden }
  const frame = { tokens: toEstimatedTokens(calibration, frameTokens), seen: "all" } as const
  const viewer: Viewer = {
    async forStep(request) {
      pending = request
      const { conversation, model, agent } = request
      const view = await viewForRequest(runtime, session, {
        conversation,
        model: model.name,
        agent,
        frame,
        offers: async () => true,
      })
      const { limits, manual, off } = session.lastGood ?? {}
      const upperLimit = off ? 0 : limits?.[manual ? "hardLimit" : "max"]
      return { ...sendView(view, model.name, counting), upperLimit }
    },
    async compact(conversation, compaction) {
      pending = { ...pending, conversation }
      past = (await host.history(id)).all
      const view = await viewForSideRequest(runtime, session, summarised(conversation, compaction), { partial: true })
      billCompaction(view, compaction, findModel(compaction.model), meter, counting)
    },
  }
  return { viewer, meter, batches, promptTokens, warnings, close: () => runtime.sessions.close() }
}
