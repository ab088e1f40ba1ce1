// Reads what `opencode session export` writes as a recording.

import * as z from "zod"
import { outputTokens, parseExport, refuseRepeats, tokensSchema } from "../../replay/export-file.ts"
import { createRecording, type RecordedEvent, type Recording, type RowsAt } from "../../replay/recording.ts"
import { hostTailText, keptTail } from "./checkpoint.ts"
import { isCheckpoint, type Row, readRows } from "./read.ts"

const model = z.looseObject({ providerID: z.string(), id: z.string() })

const content = z
  .looseObject({
    type: z.string(),
    text: z.string().optional(),
    id: z.string().optional(),
    name: z.string().optional(),
    state: z.looseObject({ status: z.string() }).optional(),
  })
  .refine(
    ({ type, id, name, state }) => type !== "tool" || (id && name && state),
    "a call needs its id, name and state",
  )
  .refine(({ type, text }) => !["text", "reasoning"].includes(type) || text !== undefined, "its text is missing")

const row = z
  .looseObject({
    id: z.string(),
    type: z.string(),
    time: z.looseObject({ created: z.number() }),
    text: z.string().optional(),
    content: z.array(content).optional(),
    agent: z.string().optional(),
    model: model.optional(),
    tokens: tokensSchema.optional(),
  })
  .refine(
    ({ type, content, model }) => type !== "assistant" || (content && model),
    "a step needs its content and model",
  )
  .refine(({ type, text }) => type !== "user" || text !== undefined, "a prompt needs its text")
  .refine(
    ({ type, status, summary }) => type !== "compaction" || status !== "completed" || typeof summary === "string",
    "a compaction needs its summary",
  )

const exportSchema = z.object({
  info: z.looseObject({
    id: z.string(),
    title: z.string().default(""),
    location: z.looseObject({ directory: z.string() }).optional(),
    /** From the project's top folder to the session's. */
    subpath: z.string().nullish(),
    parentID: z.string().nullish(),
    fork: z.unknown().optional(),
    time: z.looseObject({ created: z.number() }).optional(),
    model: model.optional(),
  }),
  messages: z.array(row),
})

export function readExport(value: unknown, rowsAt?: RowsAt): Recording {
  const { info, messages: stored } = parseExport(exportSchema, value)
  refuseRepeats(
    stored,
    stored.map(({ time }) => time.created),
  )
  // The schema has checked what the reader relies on.
  const rows = stored.map((row, place) => ({ ...row, id: `${place}` })) as unknown as Row[]
  const { id, title, location, subpath, parentID, fork, time } = info
  const directory = location?.directory ?? ""
  const root = subpath ? directory.slice(0, -subpath.length - 1) : directory
  const tools = rowsAt?.({ directory, root, host: 2 }) ?? {}
  const messages = readRows(rows, tools)

  const events = messages.map((message, index): RecordedEvent => {
    if (message.role === "user" && !message.checkpoint) return { kind: "prompt", message }
    const place = Number(message.id)
    const { model = info.model, agent, tokens } = stored[place] ?? {}
    const usage = { model: model ? `${model.providerID}/${model.id}` : "unknown/unknown", output: outputTokens(tokens) }
    const row = rows[place]
    if (!row || !isCheckpoint(row)) return { kind: "step", message, agent, ...usage }
    const tailStart = stored.slice(0, place).findLastIndex(({ id }) => id === row.metadata?.keepID)
    const earlier = messages.slice(0, index)
    const kept = tailStart < 0 ? 0 : earlier.filter(({ id }) => Number(id) >= tailStart).length
    return {
      kind: "compaction",
      message,
      ...usage,
      context: [message, ...keptTail({ messages: earlier, kept }, hostTailText(row), tools)],
    }
  })
  const partial = events[0]?.kind === "compaction"
  const about = { id, title, directory, root, parentID, ranWithPlugin: false, partial }
  return createRecording({ ...about, host: 2, created: time?.created ?? 0 }, events, Boolean(fork))
}
