// Reads what `opencode export` writes as a recording.
import * as z from "zod"
import { RESULT_LENGTH } from "../../cost/compaction.ts"
import { outputTokens, parseExport, refuseRepeats, tokensSchema } from "../../replay/export-file.ts"
import { createRecording, type RecordedEvent, type Recording, type RowsAt } from "../../replay/recording.ts"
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

type Stored = z.output<typeof exportSchema>["messages"][number]

/** Each message's id becomes its place, and a compaction's references go to the latest earlier message of that id. */
function numbered(messages: readonly Stored[]): Stored[] {
  const places = new Map<unknown, string>()
  const prompts = new Map<unknown, string>()
  let lastPrompt: string | undefined
  return messages.map(({ info, parts }, place) => {
    const id = `${place}`
    const renamed = {
      info: { ...info, id, parentID: prompts.get(info.parentID) ?? lastPrompt },
      parts: parts.map((part) =>
        part.tail_start_id ? { ...part, tail_start_id: places.get(part.tail_start_id) } : part,
      ),
    }
    places.set(info.id, id)
    if (info.role === "user") {
      prompts.set(info.id, id)
      lastPrompt = id
    }
    return renamed
  })
}

export function readExport(value: unknown, rowsAt?: RowsAt): Recording {
  const { info: session, messages } = parseExport(exportSchema, value)
  refuseRepeats(
    messages,
    messages.map(({ info }) => info.time?.created),
  )
  const stored = numbered(messages)
  const { id, title, directory, parentID, metadata, time } = session
  const ranWithPlugin = metadata?.dcp?.status !== undefined
  // Outside a repository the host gives "/".
  const root = stored.map(({ info }) => info.path?.root).find((path) => path && path !== "/") ?? directory
  const rows = rowsAt?.({ directory, root, host: 1 }) ?? {}
  // The schema has checked what the reader relies on.
  const historyUpTo = (end: number) => readHistory(stored.slice(0, end) as unknown as HostMessage[], rows)

  const events = historyUpTo(stored.length).all.flatMap((message): RecordedEvent[] => {
    const place = Number(message.id)
    const info = stored[place]?.info
    if (!info || message.role === "user") return message.checkpoint ? [] : [{ kind: "prompt", message }]
    // The plugin's summariser has sessions of its own, which a replay makes anew.
    if (info.agent === SUMMARIZER_AGENT) return []
    const usage = { model: `${info.providerID}/${info.modelID}`, output: outputTokens(info.tokens) }
    if (!message.checkpoint) return [{ kind: "step", message, agent: info.agent, ...usage }]
    const context = historyUpTo(place + 1).current
    return [{ kind: "compaction", message, ...usage, context, resultLength: RESULT_LENGTH }]
  })
  const about = { id, title, directory, root, parentID, ranWithPlugin, partial: false }
  return createRecording({ ...about, host: 1, created: time?.created ?? 0 }, events, FORK_TITLE.test(title))
}
