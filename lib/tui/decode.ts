// The server may be another version on another machine, and a session's metadata may be imported: check before drawing.

import {
  type Handoff,
  handoffSchema,
  type Notice,
  noticeSchema,
  type PanelReply,
  panelReplySchema,
  type Status,
  statusSchema,
} from "../protocol.ts"

/** A property of something that may not be an object at all. */
export const field = (value: unknown, name: string): unknown => Reflect.get(Object(value), name)

export const decodeStatus = (value: unknown): Status | undefined => statusSchema.safeParse(value).data

export const decodeNotice = (value: unknown): Notice | undefined => noticeSchema.safeParse(value).data

export function decodeHandoff(json: string): Handoff | undefined {
  try {
    return handoffSchema.parse(JSON.parse(json))
  } catch {
    return undefined
  }
}

export function decodeReply(value: unknown): PanelReply {
  const { data } = panelReplySchema.safeParse(value)
  if (!data) throw new Error("the server does not run this version of opencode-dcp")
  return data
}
