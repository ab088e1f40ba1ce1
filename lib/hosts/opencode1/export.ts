// Reads what `opencode export` writes as a recording.
import * as z from "zod"
import { RESULT_LENGTH } from "../../cost/compaction.ts"
import { outputTokens, parseExport, tokensSchema } from "../../replay/export-file.ts"
import { createRecording, type RecordedEvent, type Recording } from "../../replay/recording.ts"
import type { ToolRows } from "../reading/tools.ts"
import { type HostMessage, readHistory } from "./read.ts"
import { SUMMARIZER_AGENT } from "./summarizer.ts"

/** A fork names no parent, so its title is all that tells it from a session that was imported. */
const FORK_TITLE = /\(fork #\d+\)/

// `compacted` is dropped: it says that the host cleared the result, which it did only later.
const span = z.object({ start: z.number().optional(), end: z.number().optional() })
const toolState = z.looseObject({ status: z.string(), output: z.string().optional(), time: span.optional() })

const part = z
  .looseObject({
    type: z.string(),
    text: z.string().optional(),
    tool: z.string().optional(),
    callID: z.string().optional(),
    state: toolState.optional(),
  })
  .refine(({ type, tool, state }) => type !== "tool" || (tool && state), "a tool part needs its tool and state")

const messageInfo = z.looseObject({
  id: z.string().optional(),
  role: z.enum(["user", "assistant"]),
  time: z.looseObject({ created: z.number() }).optional(),
  agent: z.string().optional(),
  providerID: z.string().default("unknown"),
  modelID: z.string().default("unknown"),
  path: z.looseObject({ root: z.string().optional() }).optional(),
  tokens: tokensSchema.optional(),
})

export const exportSchema = z.object({
  info: z
    .looseObject({
      id: z.string().default(""),
      title: z.string().default(""),
      directory: z.string().default(""),
      parentID: z.string().nullish(),
      time: z.looseObject({ created: z.number() }).optional(),
      metadata: z.looseObject({ dcp: z.looseObject({ status: z.unknown().optional() }).optional() }).nullish(),
    })
    .prefault({}),
  messages: z.array(z.object({ info: messageInfo, parts: z.array(part) })),
})

export function readExport(value: unknown, rows: ToolRows = {}): Recording {
  const { info: session, messages } = parseExport(exportSchema, value)
  const stored = messages.map(({ info, parts }, index) => ({ info: { ...info, id: info.id ?? `${index}` }, parts }))
  const places = new Map(stored.map(({ info }, index) => [info.id, { info, index }]))
  if (places.size < stored.length) throw new Error("two of its messages have the same id")
  // The schema has checked what the reader relies on.
  const historyUpTo = (end: number) => readHistory(stored.slice(0, end) as unknown as HostMessage[], rows)

  const events = historyUpTo(stored.length).all.flatMap((message): RecordedEvent[] => {
    const place = places.get(message.id)
    if (!place || message.role === "user") return message.checkpoint ? [] : [{ kind: "prompt", message }]
    const { info, index } = place
    // The plugin's summariser has sessions of its own, which a replay makes anew.
    if (info.agent === SUMMARIZER_AGENT) return []
    const usage = { model: `${info.providerID}/${info.modelID}`, output: outputTokens(info.tokens) }
    if (!message.checkpoint) return [{ kind: "step", message, agent: info.agent, ...usage }]
    const context = historyUpTo(index + 1).current
    return [{ kind: "compaction", message, ...usage, context, resultLength: RESULT_LENGTH }]
  })
  const { id, title, directory, parentID, metadata, time } = session
  const ranWithPlugin = metadata?.dcp?.status !== undefined
  // Outside a repository the host gives "/".
  const root = stored.map(({ info }) => info.path?.root).find((path) => path && path !== "/") ?? directory
  const about = { id, title, directory, root, parentID, ranWithPlugin, partial: false }
  return createRecording({ ...about, host: 1 }, events, FORK_TITLE.test(title) ? time?.created : undefined)
}
