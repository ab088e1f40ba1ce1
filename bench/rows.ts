// opencode 2 does not import opencode 1's exports, so this puts one in its format: texts, reasoning and calls.
import type { Export } from "./exports.ts"

type Stored = Export["messages"][number]

const MODEL = { providerID: "mock", id: "m" }
const NO_TOKENS = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }

function contentOf({ type, text, callID, tool, state }: Stored["parts"][number], created: number): object[] {
  if (type === "text" || type === "reasoning") return [{ type, text }]
  if (!state) return []
  const content = [{ type: "text", text: state.output ?? String(state.error) }]
  const done = { status: "completed", input: state.input ?? {}, content, metadata: {} }
  return [{ type: "tool", id: callID, name: tool, state: done, time: { created } }]
}

function rowOf({ info: { id, role, time: { created } = { created: 0 } }, parts }: Stored): object {
  const time = { created, completed: created }
  if (role === "user") return { id, type: role, time, text: parts.flatMap(({ text }) => text ?? []).join("\n") }
  const content = parts.flatMap((part) => contentOf(part, created))
  return { id, type: role, time, agent: "build", model: MODEL, content, tokens: NO_TOKENS }
}

export const forOpencode2 = ({ info: { id, title }, messages }: Export, directory: string): object => ({
  info: {
    id,
    title,
    projectID: "global",
    model: MODEL,
    cost: 0,
    tokens: NO_TOKENS,
    time: { created: 0, updated: 0 },
    location: { directory },
  },
  messages: messages.map(rowOf),
})
