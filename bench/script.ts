// Turns a recording into what a scripted model needs to repeat it on a real host.
import type { Call, RawCall } from "../lib/conversation/call.ts"
import { createMessage, type Message, messageProse } from "../lib/conversation/message.ts"
import type { Recording } from "../lib/replay/recording.ts"

export type Stretch = { kind: "turn"; prompt: string; steps: Message[] } | { kind: "compaction"; summary: string }

export type Results = Record<string, Pick<RawCall, "tool" | "output" | "failed">>

export interface Script {
  stretches: Stretch[]
  /** By call id. */
  results: Results
}

export function toScript({ events }: Recording): Script {
  const stretches: Stretch[] = []
  const results: Results = {}
  let callCount = 0

  /** Some providers use the same id for every call. */
  function renumber(call: Call): Call {
    const id = `call_${callCount++}`
    results[id] = { tool: call.raw.tool, output: call.output, failed: call.failed }
    return { ...call, id }
  }

  for (const { kind, message } of events) {
    const text = messageProse(message)
    const last = stretches.at(-1)
    if (kind === "prompt") {
      stretches.push({ kind: "turn", prompt: text || "continue", steps: [] })
    } else if (kind === "compaction") {
      if (last) stretches.push({ kind, summary: text })
    } else {
      // "invalid" is the host's own stand-in for a malformed call.
      const calls = message.calls.filter(({ raw }) => raw.tool !== "invalid").map(renumber)
      if (!text && !calls.length) continue
      const step = createMessage({ ...message, calls }, message.key)
      // The host ends a turn at a step without calls, so going on takes a new prompt.
      if (last?.kind === "turn" && last.steps.at(-1)?.calls.length !== 0) last.steps.push(step)
      else stretches.push({ kind: "turn", prompt: "continue", steps: [step] })
    }
  }
  return { stretches, results }
}

export const stepCount = ({ stretches }: Script): number =>
  stretches.flatMap((stretch) => (stretch.kind === "turn" ? stretch.steps : [])).length
