// The block browser's state, and what keys and replies do to it. Pure: requests are returned, not sent.

import type { BlockRow, PanelReply, PanelRequest } from "../protocol.ts"
import { type Action, moved } from "./keys.ts"
import { bodyHeight } from "./layout.ts"
import { type Size, type Span, span } from "./line.ts"
import { type Reader, scrolled } from "./reader.ts"

export interface Panel {
  /** Newest first. */
  blocks: BlockRow[]
  cursor: number
  /** The summary of the block under the cursor, while it is open. */
  reader?: Reader
  message?: Span
  /** The one request in flight. */
  waiting?: PanelRequest
}

export const OPENING: Panel = { blocks: [], cursor: 0, waiting: { action: "list" } }

export const selected = ({ blocks, cursor }: Panel): BlockRow | undefined => blocks[cursor]

export function toggleAction({ state }: BlockRow): "restore" | "reapply" | undefined {
  if (state === "active") return "restore"
  return state === "restored" ? "reapply" : undefined
}

/** The list gives one row of the body to its column headings. */
export const listHeight = (size: Size): number => Math.max(1, bodyHeight(size) - 1)

function toggled(panel: Panel, block: BlockRow): Panel {
  const action = toggleAction(block)
  if (action) return { ...panel, waiting: { action, block: block.id } }
  return { ...panel, message: span(`b${block.id} is ${block.state}: it can only be read.`, "warning") }
}

/** The next state, or "closed". A new `waiting` is a request for the caller to send. */
export function pressed(current: Panel, action: Action, size: Size): Panel | "closed" {
  const panel: Panel = { ...current, message: undefined }
  if (action === "back") return panel.reader ? { ...panel, reader: undefined } : "closed"
  const block = selected(panel)
  // Until the reply comes, a second `r` would act on a state that is about to change.
  if (!block || panel.waiting) return current
  if (action === "toggle") return toggled(panel, block)
  if (action === "open") return panel.reader ? panel : { ...panel, waiting: { action: "show", block: block.id } }
  if (panel.reader) return { ...panel, reader: scrolled(panel.reader, action, size) }
  const last = panel.blocks.length - 1
  return { ...panel, cursor: moved(panel.cursor, action, { page: listHeight(size), last }) }
}

export function answered(panel: Panel, reply: PanelReply): Panel {
  const blocks = reply.blocks.toSorted((a, b) => b.id - a.id)
  // The session goes on behind the panel, so the cursor follows its block and not its row.
  const row = blocks.findIndex(({ id }) => id === selected(panel)?.id)
  const next: Panel = { blocks, cursor: Math.max(0, row) }
  // With no block to be about, a text is the reason why there is none.
  if (row < 0) return reply.text ? { ...next, message: span(reply.text, "warning") } : next
  if (panel.waiting?.action === "show") return { ...next, reader: { text: reply.text, top: 0 } }
  return { ...next, reader: panel.reader, message: span(reply.text) }
}

export const failed = (panel: Panel, cause: string): Panel => ({
  ...panel,
  waiting: undefined,
  message: span(`The request failed: ${cause}`, "bad"),
})
