// The real plugin, on a host that is only a recording.

import type { Config } from "../config/schema.ts"
import type { Conversation } from "../conversation/message.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { toEstimatedTokens, toProviderTokens } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import { existsIn } from "../pipeline/sync.ts"
import type { Prompts } from "../prompts.ts"
import type { Host } from "../session/host.ts"
import { viewForRequest } from "../session/request.ts"
import { createRuntime } from "../session/runtime.ts"
import { viewForSideRequest } from "../session/side-request.ts"
import { type BatchReport, describeTaken } from "./batches.ts"
import type { Counting } from "./counting.ts"
import { MemoryStore } from "./memory-store.ts"
import { Meter } from "./meter.ts"
import type { PendingStep, Viewer } from "./play.ts"
import type { Recording } from "./recording.ts"
import { billCompaction, counted, sendView, summarised } from "./sent.ts"
import { fillerSummary } from "./stand-in.ts"

/** The user's settings, and their own prompt texts. */
export interface Setup {
  config: Config
  overrides?: Partial<Prompts>
}

export interface PluginRun {
  viewer: Viewer
  /** Bills the plugin's prompt and tools with every request, and its summariser's calls. */
  meter: Meter
  batches: BatchReport[]
  /** What the plugin would have warned the user of. */
  warnings: string[]
  close(): void
}

export function startPlugin(
  { id, subagent, directory, root }: Recording,
  { config, overrides }: Setup,
  { calibration, hidden }: Counting,
  findModel: (name: string) => Model,
): PluginRun {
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
      meter.bill.summaries++
      meter.sendUncached(counted(counting, size), { model, output: counted(counting, estimateTokens(text)) })
      return { text }
    },
    async notify(_id, { level, text }) {
      if (level === "warning") warnings.push(text)
    },
    publish: async () => undefined,
  }
  const store = new MemoryStore((entry) => {
    if (entry.type !== "batch" || !pending.step) return
    const naming = { ledger: session.ledger, workspace: runtime.workspace }
    batches.push({ step: pending.step, cause: entry.cause, taken: describeTaken(naming, entry, pending.conversation) })
  })
  const loaded = { config: { ...config, debug: false }, files: [], faults: [], inert: [] }
  const workspace = directory ? { directory, root } : undefined
  // The files are no longer as the session saw them, so a replay makes no records.
  const readFile = (): undefined => undefined
  const now = (): number => pending.time
  const runtime = createRuntime({ host, readFile, store, loaded, workspace, overrides, now, hasSidebar: false })
  const session = runtime.sessions.get(id)

  const frameTokens = calibration.frame + Math.round(toProviderTokens(calibration, runtime.ownFrame))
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
      return sendView(view, model.name, counting)
    },
    async compact(conversation, compaction) {
      pending = { ...pending, conversation }
      past = (await host.history(id)).all
      const view = await viewForSideRequest(runtime, session, summarised(conversation, compaction), { partial: true })
      billCompaction(view, compaction, findModel(compaction.model), meter, counting)
    },
  }
  return { viewer, meter, batches, warnings, close: () => runtime.sessions.close() }
}
