// The model of a replay. It repeats its recorded steps, and departs from them in two ways:
// - Before a step that uses what is no longer in view, it fetches that again, which costs a request.
// - If told to, it calls compress whenever the results before its last few steps grow large.
import type { Call } from "../lib/conversation/call.ts"
import { type Message, messageProse } from "../lib/conversation/message.ts"
import { sum } from "../lib/conversation/tokens.ts"
import { Needs } from "../lib/replay/needs.ts"
import { fillerSummary } from "../lib/replay/plugin-viewer.ts"
import { stringsIn } from "../lib/text/values.ts"
import { type Answer, messageText, type Reply, type ScriptedCall, type WireMessage, type WireRequest } from "./host.ts"

const COMPRESS_AT_TOKENS = 30_000
const UNCOMPRESSED_STEPS = 5

function textInView(messages: readonly WireMessage[]): string {
  const calls = messages.flatMap((message) => message.tool_calls ?? [])
  return [
    ...messages.flatMap((message) => [messageText(message), message.reasoning_content]),
    ...calls.flatMap((call) => stringsIn(JSON.parse(call.function.arguments))),
  ].join("\n")
}

/** A call that compresses all the tool results among these messages, by the refs at their ends. */
function compressResults(messages: readonly WireMessage[], topic: string, summary: string): Reply | undefined {
  const results = messages.filter(({ role }) => role === "tool").map(messageText)
  const refs = results.flatMap((text) => text.match(/\bm\d{4,}\b/g)?.slice(-1) ?? [])
  const args = { topic, content: [{ startId: refs[0], endId: refs.at(-1), summary }] }
  return refs.length ? { calls: [{ tool: "compress", args }] } : undefined
}

/** The compress call of a cooperating model, if one is due. */
function dueCompression(messages: readonly WireMessage[]): Reply | undefined {
  const steps = messages.flatMap((message, index) => (message.tool_calls ? [index] : []))
  const old = messages.slice(0, steps.at(-UNCOMPRESSED_STEPS) ?? 0).filter(({ role }) => role === "tool")
  const tokens = sum(old, (result) => messageText(result).length / 4)
  return tokens < COMPRESS_AT_TOKENS ? undefined : compressResults(old, "earlier work", fillerSummary(tokens))
}

const scripted = ({ id, raw }: Call): ScriptedCall => ({ id, tool: raw.tool, args: raw.input ?? {} })

export class Player {
  readonly needs = new Needs()
  played = 0
  readonly #compresses: boolean

  constructor({ compress = false } = {}) {
    this.#compresses = compress
  }

  /** Gives the function that answers each request of one turn. */
  turn(steps: readonly Message[]): Answer {
    let replies: Generator<Reply, undefined, WireRequest> | undefined
    return (request) => {
      replies ??= this.#replies(steps, request)
      return replies.next(request).value ?? { text: "done" }
    }
  }

  /** Yields each reply, and is resumed with the next request. */
  *#replies(steps: readonly Message[], first: WireRequest): Generator<Reply, undefined, WireRequest> {
    let request = first
    for (const step of steps) {
      const compression = this.#compresses && dueCompression(request.messages)
      if (compression) {
        request.compresses = true
        request = yield compression
      }
      const view = textInView(request.messages)
      const repeats = this.needs.check(step, (text) => view.includes(text))
      const again = repeats.map((call) => scripted({ ...call, id: `again${this.played}_${call.id}` }))
      if (again.length) request = yield { calls: again }
      this.played++
      request = yield {
        text: messageProse(step),
        reasoning: step.reasoning || undefined,
        calls: step.calls.map(scripted),
      }
    }
  }
}
