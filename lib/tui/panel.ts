// The panel's state, and what keys and replies do to it. Pure: requests are returned, not sent.
import type { PanelReply, PanelRequest, Row } from "../protocol.ts"
import { type Action, moved } from "./keys.ts"
import { bodyHeight } from "./layout.ts"
import { type Size, type Span, span } from "./line.ts"
import { type Reader, scrolled } from "./reader.ts"

export interface Panel {
  /** What was pruned, newest first; or with a query, the hits, best first. */
  rows: Row[]
  query?: string
  cursor: number
  /** The content of the row under the cursor, while it is open. */
  reader?: Reader
  message?: Span
  /** The one request in flight. */
  waiting?: PanelRequest
}

export const searching = (query?: string): Panel => ({ rows: [], query, cursor: 0, waiting: { action: "list", query } })

export const OPENING = searching()

export const selected = ({ rows, cursor }: Panel): Row | undefined => rows[cursor]

export function toggleAction({ ref, state, pinned }: Row): "restore" | "reapply" | undefined {
  if (!ref.startsWith("b") || pinned) return undefined
  if (state === "active") return "restore"
  return state === "restored" ? "reapply" : undefined
}

export function pinAction({ state, pinned }: Row): "pin" | "unpin" | undefined {
  if (pinned || state === "brief") return "unpin"
  return state === "undone" || state === "compacted" ? undefined : "pin"
}

/** The list gives a row of the body to its column headings, and two to the note on the selected row. */
export const listHeight = (size: Size): number => Math.max(1, bodyHeight(size) - 3)

/** The next state; or that the panel is to close, or to ask for a query. A new `waiting` is for the caller to send. */
export function pressed(current: Panel, action: Action, size: Size): Panel | "closed" | "asks" {
  const panel: Panel = { ...current, message: undefined }
  if (action === "back") {
    if (panel.reader) return { ...panel, reader: undefined }
    return panel.query && !panel.waiting ? searching() : "closed"
  }
  // Until the reply comes, a second key would act on a state that is about to change.
  if (panel.waiting) return current
  if (action === "search") return "asks"
  const row = selected(panel)
  if (!row) return current
  const asking = (request: PanelRequest["action"] | undefined): Panel =>
    request
      ? { ...panel, waiting: { action: request, ref: row.ref, query: panel.query } }
      : { ...panel, message: span(`That key does nothing for ${row.ref}.`, "warning") }
  if (action === "toggle") return asking(toggleAction(row))
  if (action === "pin") return asking(pinAction(row))
  if (action === "open") return panel.reader ? panel : asking("show")
  if (panel.reader) return { ...panel, reader: scrolled(panel.reader, action, size) }
  const last = panel.rows.length - 1
  return { ...panel, cursor: moved(panel.cursor, action, { page: listHeight(size), last }) }
}

export function answered(panel: Panel, { text, blocks, stubs, briefs, hits }: PanelReply): Panel {
  const pruned = [...blocks.filter(({ state, pinned }) => state !== "replaced" || pinned), ...stubs]
  const rows = hits ?? [...briefs, ...pruned.reverse().sort((a, b) => b.position - a.position)]
  // The session goes on behind the panel, so the cursor follows its row's ref and not its place.
  const cursor = rows.findIndex(({ ref }) => ref === selected(panel)?.ref)
  const next: Panel = { rows, query: panel.query, cursor: Math.max(0, cursor) }
  // With no row to be about, a text is the reason why there is none.
  if (cursor < 0) return text ? { ...next, message: span(text, "warning") } : next
  if (panel.waiting?.action === "show") return { ...next, reader: { text, top: 0 } }
  return { ...next, reader: panel.reader, message: span(text) }
}

export const failed = (panel: Panel, cause: string): Panel => ({
  ...panel,
  waiting: undefined,
  message: span(`The request failed: ${cause}`, "bad"),
})
