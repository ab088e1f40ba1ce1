// The server may be another version on another machine, and a session's metadata may be imported: check before drawing.
import * as z from "zod/mini"
import type { Notice, PanelReply, Status } from "./protocol.ts"

const count = z.number().check(z.nonnegative())

const status: z.ZodMiniType<Status> = z.object({
  tokens: count,
  limit: count,
  sizes: z.array(count),
  saved: z.object({ tokens: z.number(), usd: z.number() }),
  blocks: count,
  manual: z.boolean(),
})

const reply: z.ZodMiniType<PanelReply> = z.object({
  text: z.string(),
  blocks: z.array(
    z.object({
      id: count,
      topic: z.string(),
      origin: z.enum(["model", "digest", "summarizer", "extract", "import"]),
      state: z.enum(["active", "restored", "replaced", "undone", "compacted"]),
      covered: count,
      tokens: count,
    }),
  ),
})

const notice: z.ZodMiniType<Notice> = z.object({
  text: z.string(),
  level: z.enum(["info", "warning"]),
  answer: z.optional(z.boolean()),
})

/** A property of something that may not be an object at all. */
export const field = (value: unknown, name: string): unknown => Reflect.get(Object(value), name)

export const decodeStatus = (value: unknown): Status | undefined => status.safeParse(value).data

export const decodeNotice = (value: unknown): Notice | undefined => notice.safeParse(value).data

export function decodeReply(value: unknown): PanelReply {
  const { data } = reply.safeParse(value)
  if (!data) throw new Error("the server does not run this version of opencode-dcp")
  return data
}
