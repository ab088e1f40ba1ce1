// Plays a recording once: each step's request is built by a `Viewer`, checked for harm, and billed.
import { setImmediate as yieldToHost } from "node:timers/promises"
import type { Call } from "../conversation/call.ts"
import { type Conversation, type Message, writtenTokens } from "../conversation/message.ts"
import { type ProviderTokens, sum } from "../conversation/tokens.ts"
import { hostCompacts } from "../cost/compaction.ts"
import type { Model } from "../cost/model.ts"
import { Drift, governingBriefs } from "./drift.ts"
import { type Exchange, type Meter, noTotals, type Spending } from "./meter.ts"
import { type Harm, Needs, noHarm } from "./needs.ts"
import type { Compaction, Step } from "./recording.ts"
import type { Scene } from "./scene.ts"
import { counted, type Sent, type Viewer } from "./sent.ts"
import { hostCompaction, refetchStep } from "./stand-in.ts"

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
  /** The plugin's upper limit at each step, or 0. */
  upperLimit: ProviderTokens[]
  /** On each step and the compaction before it, and lastly on one that ends the recording. */
  spent: Spending[]
  /** The steps before which the model had to fetch something again, and the calls that it repeated. */
  refetches: { step: number; calls: Call[] }[]
  /** The steps before which the host compacted. */
  compactedAt: number[]
  harm: Harm
}

const emptyTrace = (): Trace => ({
  context: [],
  upperLimit: [],
  spent: [],
  refetches: [],
  compactedAt: [],
  harm: noHarm(),
})

export async function play(scene: Scene, stage: Stage): Promise<Trace> {
  const { recording, counting, reports } = scene
  const { viewer, meter } = stage
  const [needs, drift, briefs] = [new Needs(), new Drift(), governingBriefs(recording)]
  let trace = emptyTrace()
  let isOwn = false
  let conversation: Conversation = []
  /** The last request with its reply, since the last compaction. */
  let answered: ProviderTokens = 0

  const currentStep = (): number => (isOwn ? trace.context.length + 1 : 0)

  /** Bills the request that `message` answers, and stores the message with the counts that the plugin will read. */
  function answer({ pieces }: Sent, message: Message, exchange: Exchange): ProviderTokens {
    const output = exchange.output || counted(counting, writtenTokens(message))
    const usage = meter.send(pieces, { ...exchange, output }, message.time)
    conversation = [...conversation, { ...message, reply: { model: exchange.model.name, ...usage } }]
    answered = usage.input + output
    return usage.input
  }

  async function compact(compaction: Compaction): Promise<void> {
    await viewer.compact(conversation, compaction)
    conversation = compaction.context
    answered = 0
    trace.compactedAt.push(currentStep())
  }

  /** The request that `message` will answer, after a compaction if the window is full. */
  async function requestFor(
    message: Message,
    model: Model,
    agent: string | undefined,
    isSecond = false,
  ): Promise<Sent> {
    const build = (): Promise<Sent> =>
      viewer.forStep({ conversation, model, agent, time: message.time, step: currentStep() })
    const isFull = (next: ProviderTokens): boolean =>
      stage.compactsWhenFull && answered > 0 && hostCompacts(model, { answered, next })
    // The host first goes by the last request, without asking the plugin for the next.
    if (!isFull(answered)) {
      const sent = await build()
      if (!isFull(sum(sent.pieces, ({ tokens }) => tokens))) return sent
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
    if (brief && drift.isAdrift(brief, sent)) harm.adrift++
    const calls = needs.check(message, sent.shows, harm)
    if (calls.length) {
      const spent = meter.bill.usd
      // This request would have been sent in any case. What fetching adds is this reply, and the next request.
      answer(sent, refetchStep(message, calls), { model, output: 0, outputFor: "fetchingBack" })
      trace.refetches.push({ step, calls })
      harm.refetchUsd += meter.bill.usd - spent
      sent = await requestFor(message, model, agent, true)
    }
    trace.context.push(answer(sent, message, { model, output, inputFor: calls.length ? "fetchingBack" : undefined }))
    trace.upperLimit.push(sent.upperLimit ?? 0)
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
