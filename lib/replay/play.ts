// Plays a recording once: each step's request is built by a `Viewer`, checked for harm, and billed.
import { setImmediate as yieldToHost } from "node:timers/promises"
import type { Call } from "../conversation/call.ts"
import { type Conversation, type Message, writtenTokens } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import { hostCompacts } from "../cost/compaction.ts"
import type { Model } from "../cost/model.ts"
import { asIs, cutFromResults, type View, viewTokens } from "../pipeline/view.ts"
import { shows } from "../policy/retention/uses.ts"
import { memoize } from "../text/memo.ts"
import { withFrame } from "./counting.ts"
import { governingBriefs, isAdrift } from "./drift.ts"
import { type Exchange, type Meter, noTotals, type Spending } from "./meter.ts"
import { type Harm, Needs, noHarm } from "./needs.ts"
import type { Compaction, Step } from "./recording.ts"
import type { Scene } from "./scene.ts"
import { counted, piecesOf, sizeOf } from "./sent.ts"
import { hostCompaction, refetchStep } from "./stand-in.ts"

export interface PendingStep {
  conversation: Conversation
  model: Model
  agent?: string
  time: number
  /** The recorded step that it is for, counting from 1. 0 for those that a fork copied. */
  step: number
}

/** What stands between the host and the provider: the plugin, or nothing. */
export interface Viewer {
  /** What it adds to the system prompt and tools. */
  promptTokens: ProviderTokens
  forStep(request: PendingStep): Promise<View>
  /** What the host's summariser gets of the conversation's `head`. */
  forSummary(conversation: Conversation, head: Conversation): Promise<View>
}

const unchanged = memoize(asIs)

export const NO_PLUGIN: Viewer = {
  promptTokens: 0,
  forStep: async ({ conversation }) => conversation.map(unchanged),
  forSummary: async (_, head) => head.map(unchanged),
}

export interface Stage {
  viewer: Viewer
  meter: Meter
  /** The host compacts whenever the window is full, and not only where the recording says so. */
  compactsWhenFull: boolean
  onStep?(step: number): void
}

/** Steps count from 1. */
export interface Trace {
  /** The size of the request that each recorded step answered. */
  context: ProviderTokens[]
  /** On each step and the compaction before it, and lastly on one that ends the recording. */
  spent: Spending[]
  /** The steps before which the model had to fetch something again, and the calls that it repeated. */
  refetches: { step: number; calls: Call[] }[]
  /** The steps before which the host compacted. */
  compactedAt: number[]
  harm: Harm
}

const emptyTrace = (): Trace => ({ context: [], spent: [], refetches: [], compactedAt: [], harm: noHarm() })

export async function play(scene: Scene, stage: Stage): Promise<Trace> {
  const { recording, reports } = scene
  const { viewer, meter } = stage
  const counting = withFrame(scene.counting, scene.counting.calibration.frame + viewer.promptTokens)
  const [needs, briefs] = [new Needs(), governingBriefs(recording)]
  let trace = emptyTrace()
  let isOwn = false
  let conversation: Conversation = []
  /** The last request with its reply, since the last compaction. */
  let answered: ProviderTokens = 0

  const currentStep = (): number => (isOwn ? trace.context.length + 1 : 0)

  /** Bills the request that `message` answers, and stores the message with the counts that the plugin will read. */
  function answer(view: View, message: Message, exchange: Exchange): ProviderTokens {
    const output = exchange.output || counted(counting, writtenTokens(message))
    const usage = meter.send(piecesOf(view, exchange.model.name, counting), { ...exchange, output }, message.time)
    conversation = [...conversation, { ...message, reply: { model: exchange.model.name, ...usage } }]
    answered = usage.input + output
    return usage.input
  }

  async function compact({ message, model: name, output, resultLength, kept = 0, context }: Compaction): Promise<void> {
    const view = await viewer.forSummary(conversation, conversation.slice(0, conversation.length - kept))
    const written = output || counted(counting, message.tokens)
    const exchange: Exchange = {
      model: scene.model(name),
      output: written,
      inputFor: "compactions",
      outputFor: "compactions",
    }
    // A recording that starts at a compaction does not say what was summarised.
    if (view.length && resultLength)
      meter.sendUncached(counted(counting, viewTokens(view) - cutFromResults(view, resultLength)), exchange)
    else if (view.length) meter.send(piecesOf(view, name, counting), exchange, message.time)
    conversation = context
    answered = 0
    trace.compactedAt.push(currentStep())
  }

  /** The request that `message` will answer, after a compaction if the window is full. */
  async function requestFor(
    message: Message,
    model: Model,
    agent: string | undefined,
    isSecond = false,
  ): Promise<View> {
    const build = (): Promise<View> =>
      viewer.forStep({ conversation, model, agent, time: message.time, step: currentStep() })
    const isFull = (next: ProviderTokens): boolean =>
      stage.compactsWhenFull && answered > 0 && hostCompacts(model, { answered, next })
    // The host first goes by the last request, without asking the plugin for the next.
    if (!isFull(answered)) {
      const sent = await build()
      if (!isFull(sizeOf(sent, counting))) return sent
    }
    await compact(hostCompaction(conversation, model, message, isSecond))
    return build()
  }

  async function playStep({ message, model: name, agent, output }: Step): Promise<void> {
    const [model, step, brief] = [scene.model(name, agent), currentStep(), briefs.get(message.key)]
    const { harm } = trace
    meter.follow(reports.get(message.key))
    let sent = await requestFor(message, model, agent)
    if (brief) harm.briefed++
    if (brief && isAdrift(brief, sent)) harm.adrift++
    const calls = needs.check(message, (text) => shows(sent, text), harm)
    if (calls.length) {
      const spent = meter.bill.usd
      // This request would have been sent in any case. What fetching adds is this reply, and the next request.
      answer(sent, refetchStep(message, calls), { model, output: 0, outputFor: "fetchingBack" })
      trace.refetches.push({ step, calls })
      harm.refetchUsd += meter.bill.usd - spent
      sent = await requestFor(message, model, agent, true)
    }
    trace.context.push(answer(sent, message, { model, output, inputFor: calls.length ? "fetchingBack" : undefined }))
    trace.spent.push(meter.takeSpending())
    stage.onStep?.(step)
  }

  for (const [index, event] of recording.events.entries()) {
    // What a fork copied has left the plugin and the cache as the fork found them, but is not on its bill.
    if (index === recording.copied) {
      isOwn = true
      trace = emptyTrace()
      meter.bill = noTotals()
      meter.takeSpending()
    }
    if (event.kind === "prompt") conversation = [...conversation, event.message]
    else if (event.kind === "step") await playStep(event)
    else {
      await compact(event)
      needs.compacted()
    }
    // Inside opencode, turns are served by this same thread.
    await yieldToHost()
  }
  trace.spent.push(meter.takeSpending())
  return trace
}
