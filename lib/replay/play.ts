// Plays a recording once: each step's request is built by a `Viewer`, checked for harm, and billed.
import { setImmediate as yieldToHost } from "node:timers/promises"
import type { Call } from "../conversation/call.ts"
import { type Conversation, createMessage, type Message } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import type { Model } from "../cost/model.ts"
import type { Counting } from "./counting.ts"
import { writtenTokens } from "./hidden-reasoning.ts"
import { type Meter, noTotals } from "./meter.ts"
import { type Needs, noHarm } from "./needs.ts"
import type { Compaction, Recording, Step } from "./recording.ts"
import { counted, type Sent } from "./sent.ts"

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
  forStep(request: PendingStep): Promise<Sent>
  /** Bills what the host sends to make its summary. */
  compact(conversation: Conversation, compaction: Compaction): Promise<void>
}

export interface Stage {
  viewer: Viewer
  meter: Meter
  counting: Counting
  model(name: string, agent?: string): Model
  /** Unset when nothing is ever taken. */
  needs?: Needs
  onStep?(step: number): void
}

export interface Trace {
  /** The size of the request that each recorded step answered. */
  context: ProviderTokens[]
  /** The steps, counting from 1, before which the model had to fetch something again. */
  refetchedAt: number[]
  /** The price of those extra requests. What they fetched is also paid for in each later one. */
  refetchUsd: number
}

const emptyTrace = (): Trace => ({ context: [], refetchedAt: [], refetchUsd: 0 })

export async function play({ events, copied }: Recording, stage: Stage): Promise<Trace> {
  const { viewer, meter, needs } = stage
  let trace = emptyTrace()
  let isOwn = false
  let conversation: Conversation = []

  /** Bills the request that `message` answers, and stores the message with the counts that the plugin will read. */
  function answer({ pieces }: Sent, message: Message, model: Model, output: ProviderTokens): ProviderTokens {
    const usage = meter.send(
      pieces,
      { model, output: output || counted(stage.counting, writtenTokens(message)) },
      message.time,
    )
    conversation = [...conversation, { ...message, reply: { model: model.name, ...usage } }]
    return usage.input
  }

  async function playStep({ message, model: name, agent, output }: Step): Promise<void> {
    const model = stage.model(name, agent)
    const step = isOwn ? trace.context.length + 1 : 0
    const request = (): Promise<Sent> => viewer.forStep({ conversation, model, agent, time: message.time, step })
    let sent = await request()
    const repeats = needs?.check(message, sent.shows) ?? []
    if (repeats.length) {
      const spent = meter.bill.usd
      answer(sent, refetchStep(message, repeats), model, 0)
      trace.refetchedAt.push(step)
      trace.refetchUsd += meter.bill.usd - spent
      sent = await request()
    }
    trace.context.push(answer(sent, message, model, output))
    stage.onStep?.(step)
  }

  async function compact(compaction: Compaction): Promise<void> {
    await viewer.compact(conversation, compaction)
    conversation = compaction.context
    needs?.compacted()
  }

  /** What a fork copied has left the plugin and the cache as the fork found them, but is not on its bill. */
  function startCounting(): void {
    isOwn = true
    trace = emptyTrace()
    meter.bill = noTotals()
    if (needs) needs.harm = noHarm()
  }

  for (const [index, event] of events.entries()) {
    if (index === copied) startCounting()
    if (event.kind === "prompt") conversation = [...conversation, event.message]
    else if (event.kind === "step") await playStep(event)
    else await compact(event)
    // Inside opencode, turns are served by this same thread.
    await yieldToHost()
  }
  return trace
}

/** A step that repeats earlier calls, and gets their recorded results. */
function refetchStep({ id, key, time }: Message, repeats: readonly Call[]): Message {
  const calls = repeats.map((call, index) => ({ ...call, id: `${id}-again-${index}` }))
  return createMessage({ id: `${id}-again`, role: "assistant", time, calls }, `${key}-again`)
}
