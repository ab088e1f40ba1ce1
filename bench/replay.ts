// Lets the report's player drive the real opencode 1, and measures what the provider received.

import { EventEmitter, once } from "node:events"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Conversation, messageProse } from "../lib/conversation/message.ts"
import { sum } from "../lib/conversation/tokens.ts"
import { recordedCounting } from "../lib/replay/counting.ts"
import { Meter } from "../lib/replay/meter.ts"
import type { Harm } from "../lib/replay/needs.ts"
import { play, type Viewer } from "../lib/replay/play.ts"
import type { Recording } from "../lib/replay/recording.ts"
import { fillerSummary } from "../lib/replay/stand-in.ts"
import { distinct, stringsIn } from "../lib/text/values.ts"
import {
  type Answer,
  messageText,
  type Reply,
  type Rig,
  type RigOptions,
  startRig,
  type WireMessage,
  type WireRequest,
} from "./host.ts"
import { CACHES, type Measures, measure, piecesOf, reportCache } from "./measure.ts"

export type Run = Measures & { harm: Harm }

export interface ReplayOptions extends Pick<RigOptions, "plugin" | "window"> {
  compress?: boolean
  onStep(played: number): void
}

const RESULTS_FILE = "results.json"
const COMPRESS = { atTokens: 30_000, stepsLeft: 5 }
const summarize: Answer = ({ tokens }) => ({ text: fillerSummary(tokens) })

export async function replay(recording: Recording, { compress, onStep, ...options }: ReplayOptions): Promise<Run> {
  const tools = distinct(recording.events.flatMap(({ message }) => message.calls.map(({ raw }) => raw.tool)))
  const host = await startRig({
    ...options,
    lenient: true,
    // The host offers apply_patch only to GPT models.
    modelID: tools.includes("apply_patch") ? "gpt-5" : "m",
    before: [[new URL("recorded-tools.ts", import.meta.url), { file: RESULTS_FILE, tools }]],
    config: {
      // A second guard: built-in tools ask before they act and nobody answers, so no recorded command can ever run.
      permission: { "*": "ask", doom_loop: "allow", compress: "allow" },
      tool_output: { max_lines: 1e6, max_bytes: 1e8 },
    },
  })
  try {
    reportCache(host)
    host.provider.side = summarize
    const compressing = compress ? [] : undefined
    const viewer = await hostViewer(host, compressing)
    const counting = recordedCounting(recording)
    const { harm } = await play(recording, {
      viewer,
      onStep,
      counting,
      meter: new Meter(),
      model: () => CACHES.breakpoint,
    })
    return { ...measure(host.provider.requests, compressing), harm }
  } finally {
    await host.close()
  }
}

/** The host's request is held until the player has said what answers it. `compressing` gets those that call compress. */
async function hostViewer(host: Rig, compressing?: WireRequest[]): Promise<Viewer> {
  const session = await host.session()
  const events = new EventEmitter()
  let turn: Promise<unknown> | undefined
  let callCount = 0

  const hold: Answer = async (request) => {
    host.provider.scripts.get(session.id)?.push(hold)
    const reply = once(events, "reply")
    events.emit("request", request)
    return (await reply)[0]
  }
  const nextRequest = async (): Promise<WireRequest> => (await once(events, "request"))[0]
  async function endTurn(reply: Reply): Promise<void> {
    events.emit("reply", reply)
    await turn
    turn = undefined
  }

  /** Hands the host the last step and any prompts after it. The host ends a turn at a step with no calls. */
  async function catchUp(conversation: Conversation): Promise<string> {
    const last = conversation.findLastIndex((message) => message.role === "assistant" || message.checkpoint)
    const [step, prompts] = [
      conversation[last],
      conversation
        .slice(last + 1)
        .map(messageProse)
        .join("\n"),
    ]
    if (!turn || !step) return prompts
    // Some providers use the same id for every call.
    const calls = step.calls.map(({ raw }) => ({ ...raw, id: `call_${callCount++}`, args: raw.input ?? {} }))
    writeFileSync(join(host.project, RESULTS_FILE), JSON.stringify(calls))
    const reply = { text: messageProse(step), reasoning: step.reasoning || undefined, calls }
    if (!calls.length) await endTurn(reply)
    else {
      latest = nextRequest()
      events.emit("reply", reply)
      if (prompts) await latest.then(() => endTurn({ text: "done" }))
    }
    return prompts
  }

  let latest: Promise<WireRequest>
  return {
    async forStep({ conversation }) {
      const prompt = await catchUp(conversation)
      if (!turn) {
        latest = nextRequest()
        // Only a turn that ends while its next request is awaited is a fault.
        const ended = (cause: unknown) =>
          events.listenerCount("request") && events.emit("error", new Error("the turn ended early", { cause }))
        turn = session.say(prompt || "continue", hold).then(ended, ended)
      }
      let request = await latest
      const compression = compressing && dueCompression(request.messages)
      if (compression) {
        compressing.push(request)
        latest = nextRequest()
        events.emit("reply", compression)
        request = await latest
      }
      const calls = request.messages.flatMap(({ tool_calls = [] }) =>
        tool_calls.map((call) => JSON.parse(call.function.arguments)),
      )
      const view = [request.text, ...request.messages.map((one) => one.reasoning_content), ...stringsIn(calls)].join(
        "\n",
      )
      return { pieces: piecesOf(request), shows: (text) => view.includes(text) }
    },
    async compact(conversation, { message }) {
      await catchUp(conversation)
      if (turn) await latest.then(() => endTurn({ text: "done" }))
      host.provider.side = () => ({ text: messageProse(message) })
      await session.compact()
      host.provider.side = summarize
    },
  }
}

/** A cooperating model compresses the results before its last few steps, once they have grown large. */
function dueCompression(messages: readonly WireMessage[]): Reply | undefined {
  const steps = messages.flatMap((message, index) => (message.tool_calls ? [index] : []))
  const old = messages
    .slice(0, steps.at(-COMPRESS.stepsLeft) ?? 0)
    .filter(({ role }) => role === "tool")
    .map(messageText)
  const tokens = sum(old, ({ length }) => length / 4)
  const refs = old.flatMap((text) => text.match(/(?<=\[)m\d{4,}/g)?.slice(-1) ?? [])
  const args = {
    topic: "earlier work",
    content: [{ startId: refs[0], endId: refs.at(-1), summary: fillerSummary(tokens) }],
  }
  return tokens >= COMPRESS.atTokens && refs.length ? { calls: [{ tool: "compress", args }] } : undefined
}
