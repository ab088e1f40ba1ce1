// The panel's state, and what keys and replies do to it. Pure: requests are returned, not sent.
import { type PanelReply, type PanelRequest, PROJECT_FLAG, type Row, readQuery, TABS, type Tab } from "../protocol.ts"
import { type Action, moved } from "./keys.ts"
import { bodyHeight } from "./layout.ts"
import { type Size, type Span, span } from "./line.ts"
import { type Reader, scrolled } from "./reader.ts"

export interface Panel {
  /** Those of the tab; or with a query, the hits, best first. */
  rows: Row[]
  /** Unset, it is the first. */
  tab?: Tab
  query?: string
  cursor: number
  /** The content of the row under the cursor, while it is open. */
  reader?: Reader
  message?: Span
  /** The one request in flight. */
  waiting?: PanelRequest
}

export const searching = (query?: string): Panel => ({ rows: [], query, cursor: 0, waiting: { action: "list", query } })

const listing = (tab?: Tab): Panel => ({ rows: [], tab, cursor: 0, waiting: { action: "list", tab } })

export const OPENING = searching()

export const selected = ({ rows, cursor }: Panel): Row | undefined => rows[cursor]

export function toggleAction({ ref, state, pinned }: Row): "restore" | "reapply" | undefined {
  if (!ref.startsWith("b") || pinned) return undefined
  if (state === "active") return "restore"
  return state === "restored" ? "reapply" : undefined
}

export function pinAction({ state, pinned }: Row): "pin" | "unpin" | undefined {
  if (pinned || state === "brief") return "unpin"
  return ["undone", "compacted", "frame", "group", "elsewhere"].includes(state) ? undefined : "pin"
}

export const canRead = ({ state }: Row): boolean => state !== "frame" && state !== "group"
export const canDrop = ({ state, pinned }: Row, { tab }: Panel): boolean =>
  tab === "inView" && state === "shown" && !pinned
export const takesNote = (row: Row): boolean => toggleAction(row) === "restore"

/** Sends what the user typed as a note on the selected row. */
export const noting = (panel: Panel, text: string): Panel => ({
  ...panel,
  waiting: { action: "note", ref: selected(panel)?.ref, text, query: panel.query, tab: panel.tab },
})

/** The list gives a row of the body to its column headings, and two to the note on the selected row. */
export const listHeight = (size: Size): number => Math.max(1, bodyHeight(size) - 3)

/** The next state; or that the panel is to close, or to ask for a query or a note. A new `waiting` is for the caller to send. */
export function pressed(current: Panel, action: Action, size: Size): Panel | "closed" | "asks" | "asksForNote" {
  const panel: Panel = { ...current, message: undefined }
  if (action === "back") {
    if (panel.reader) return { ...panel, reader: undefined }
    return panel.query && !panel.waiting ? searching() : "closed"
  }
  // Until the reply comes, a second key would act on a state that is about to change.
  if (panel.waiting) return current
  if (action === "search") return "asks"
  if (action === "scope") {
    const { text, inProject } = readQuery(panel.query ?? "")
    return text && !panel.reader ? searching(inProject ? text : `${PROJECT_FLAG} ${text}`) : current
  }
  if (action === "nextTab" || action === "previousTab") {
    const index = TABS.indexOf(panel.tab ?? TABS[0]) + (action === "nextTab" ? 1 : -1)
    return panel.reader ? current : listing(TABS.at(index % TABS.length))
  }
  const row = selected(panel)
  if (!row) return current
  const asking = (request: PanelRequest["action"] | false | undefined, ref = row.ref): Panel =>
    request
      ? { ...panel, waiting: { action: request, ref, query: panel.query, tab: panel.tab } }
      : { ...panel, message: span(`That key does nothing for ${row.ref}.`, "warning") }
  if (action === "toggle") return asking(toggleAction(row))
  if (action === "pin") return asking(pinAction(row), row.path)
  if (action === "drop") return asking(canDrop(row, panel) && "drop")
  if (action === "attach") return asking(row.state === "elsewhere" && "attach")
  if (action === "note") return takesNote(row) ? "asksForNote" : asking(false)
  if (action === "open") return panel.reader ? panel : asking(canRead(row) && "show")
  if (panel.reader) return { ...panel, reader: scrolled(panel.reader, action, size) }
  const last = panel.rows.length - 1
  return { ...panel, cursor: moved(panel.cursor, action, { page: listHeight(size), last }) }
}

export function answered(panel: Panel, { text, blocks, stubs, briefs, hits, rows: ofTab }: PanelReply): Panel {
  const pruned = [...blocks.filter(({ state, pinned }) => state !== "replaced" || pinned), ...stubs]
  const rows = hits ?? ofTab ?? [...briefs, ...pruned.reverse().sort((a, b) => b.position - a.position)]
  // The session goes on behind the panel, so the cursor follows its row and not its place. A step's words share its ref.
  const was = selected(panel)
  const same = rows.filter(({ ref }) => ref === was?.ref)
  const row = same.find(({ topic }) => topic === was?.topic) ?? same[0]
  // What was dropped has moved far down the list, and the user will want the next largest.
  const cursor =
    panel.waiting?.action === "drop" ? Math.min(panel.cursor, rows.length - 1) : row ? rows.indexOf(row) : -1
  const next: Panel = { rows, query: panel.query, tab: panel.tab, cursor: Math.max(0, cursor) }
  // With no row to be about, a text is the reason why there is none.
  if (cursor < 0) return text ? { ...next, message: span(text, "warning") } : next
  if (panel.waiting?.action === "show") return { ...next, reader: { text, top: 0 } }
  const isReadStale = panel.waiting?.action === "drop" || panel.waiting?.action === "note"
  return { ...next, reader: isReadStale ? undefined : panel.reader, message: span(text) }
}

export const failed = (panel: Panel, cause: string): Panel => ({
  ...panel,
  waiting: undefined,
  message: span(`The request failed: ${cause}`, "bad"),
})
