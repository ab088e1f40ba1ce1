// Small sessions, written out as each host exports them.
import { filler } from "../support/script.js"

export interface Entry {
  prompt?: string
  /** The summary of one of the host's compactions. */
  compaction?: string
  text?: string
  call?: { tool: string; args: object; output: string; metadata?: object }
  model?: string
  agent?: string
  /** The pause before it. */
  minutes?: number
}

export const START = Date.UTC(2026, 0, 1)
export const OUTPUT_TOKENS = 50

export const reading = (name: string, tokens: number): Entry => ({
  call: { tool: "read", args: { filePath: `/project/${name}.ts` }, output: filler(name, tokens) },
})

/** Tasks that each read a file, run a command and end. */
export const readingSession = (tasks: number, tokens = 4000): Entry[] =>
  Array.from({ length: tasks }, (_, task) => [
    { prompt: `Task ${task}: find out what this part of the code does, and tell me whether its checks still pass.` },
    reading(`part${task}`, tokens / 2),
    { call: { tool: "bash", args: { command: `check ${task}` }, output: filler(`log${task}`, tokens / 2) } },
    { text: "It is fine." },
  ]).flat()

function timed(entries: Entry[]) {
  let created = START
  return entries.map((entry, index) => {
    created += 1000 + (entry.minutes ?? 0) * 60_000
    return { model: "m", ...entry, id: `msg_${String(index).padStart(5, "0")}`, time: { created } }
  })
}

/** With no count of the input, so that the replay's sizes are its own estimates. */
const tokens = { input: 0, output: OUTPUT_TOKENS, reasoning: 0, cache: { read: 0, write: 0 } }

let exports = 0
const nextID = (): string => `ses_${++exports}`

/** As opencode 1 exports it. */
export function exportOf(entries: Entry[], info: object = {}) {
  const messages = timed(entries).flatMap(({ id, time, prompt, compaction, text, call, model, agent }): object[] => {
    if (prompt) return [{ info: { id, role: "user", time }, parts: [{ type: "text", text: prompt }] }]
    const step = { id, role: "assistant", time, providerID: "mock", modelID: model, agent, tokens, finish: "stop" }
    if (compaction) {
      const parentID = `${id}-request`
      return [
        { info: { id: parentID, role: "user", time }, parts: [{ type: "compaction" }] },
        { info: { ...step, parentID, summary: true }, parts: [{ type: "text", text: compaction }] },
      ]
    }
    if (!call) return [{ info: step, parts: [{ type: "text", text }] }]
    const state = { status: "completed", input: call.args, output: call.output, metadata: call.metadata }
    return [{ info: step, parts: [{ type: "tool", tool: call.tool, callID: `call_${id}`, state }] }]
  })
  return {
    info: { id: nextID(), title: "Reading", directory: "/project", time: { created: START }, ...info },
    messages,
  }
}

/** As opencode 2 exports it. */
export function export2Of(entries: Entry[], info: object = {}) {
  const messages = timed(entries).map(({ id, time, prompt, compaction, text, call, model, agent }) => {
    if (prompt) return { id, type: "user", time, text: prompt }
    const step = { id, time, model: { providerID: "mock", id: model }, agent, tokens }
    if (compaction) return { ...step, type: "compaction", status: "completed", summary: compaction, recent: "" }
    if (!call) return { ...step, type: "assistant", content: [{ type: "text", text }] }
    const state = { status: "completed", input: call.args, content: [{ type: "text", text: call.output }] }
    return { ...step, type: "assistant", content: [{ type: "tool", id: `call_${id}`, name: call.tool, state }] }
  })
  const location = { directory: "/project" }
  return { info: { id: nextID(), title: "Reading", location, time: { created: START }, ...info }, messages }
}
