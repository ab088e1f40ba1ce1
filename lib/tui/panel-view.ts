import type { BlockRow } from "../protocol.ts"
import { formatTokens } from "../text/format.ts"
import { cellWidth, fitTo, wrap } from "./cells.ts"
import { type Layout, layoutLines, sizeBeside } from "./layout.ts"
import { bold, type Line, type Size, span, type Tone } from "./line.ts"
import { listHeight, type Panel, selected, toggleAction } from "./panel.ts"
import { type Reader, readerLayout } from "./reader.ts"

const TITLE = "DCP blocks"
const EMPTY = "No blocks yet. They appear as the session is compressed; /dcp compress makes one now."
/** Below this the topic would be squeezed out, so origin and sizes give way. */
const WIDE_ENOUGH = 64

const STATE_TONES: Record<BlockRow["state"], Tone> = {
  active: "good",
  restored: "warning",
  replaced: "muted",
  undone: "muted",
  compacted: "muted",
}

type Cells = Record<"ref" | "topic" | "origin" | "covered" | "tokens" | "state", string>

const HEADINGS: Cells = { ref: "", topic: "Topic", origin: "Origin", covered: "Was", tokens: "Now", state: "State" }

function columns(cells: Cells, width: number): [name: string, details: string, state: string] {
  const sizes = `${cells.covered.padStart(7)}${cells.tokens.padStart(7)}`
  const details = width >= WIDE_ENOUGH ? ` ${cells.origin.padEnd(10)}${sizes}` : ""
  const state = `  ${cells.state.padEnd(9)}`
  return [fitTo(`${cells.ref.padEnd(8)}${cells.topic}`, width - cellWidth(details + state)), details, state]
}

function rowLine(block: BlockRow, current: boolean, width: number): Line {
  const ref = `${current ? "›" : " "} b${block.id} `
  const sizes = { covered: formatTokens(block.covered), tokens: formatTokens(block.tokens) }
  const [name, details, state] = columns({ ...block, ...sizes, ref }, width)
  return [current ? bold(name, "accent") : span(name), span(details, "muted"), span(state, STATE_TONES[block.state])]
}

function toggleHints(block: BlockRow): Layout["hints"] {
  const action = toggleAction(block)
  return action ? [["r", action === "restore" ? "restore" : "re-apply"]] : []
}

function emptyLayout({ message, waiting }: Panel, { width }: Size): Layout {
  const body = message ? [] : wrap(waiting ? "Loading…" : EMPTY, width).map((row) => [span(row, "muted")])
  return { title: TITLE, position: "", body, hints: [["esc", "close"]] }
}

function listLayout({ blocks, cursor }: Panel, block: BlockRow, size: Size): Layout {
  const height = listHeight(size)
  const top = Math.max(0, Math.min(cursor - Math.floor(height / 2), blocks.length - height))
  const rows = blocks.slice(top, top + height).map((row) => rowLine(row, row === block, size.width))
  return {
    title: TITLE,
    position: `${cursor + 1} of ${blocks.length}`,
    body: [[span(columns(HEADINGS, size.width).join(""), "muted")], ...rows],
    hints: [["↑↓", "move"], ["enter", "read"], ...toggleHints(block), ["esc", "close"]],
  }
}

function summaryLayout(reader: Reader, block: BlockRow, size: Size): Layout {
  const layout = readerLayout(reader, size)
  return {
    ...layout,
    title: `b${block.id} (${block.state}) ${block.topic}`,
    hints: [...layout.hints, ...toggleHints(block), ["esc", "back"]],
  }
}

function panelLayout(panel: Panel, size: Size): Layout {
  const block = selected(panel)
  if (!block) return emptyLayout(panel, size)
  return panel.reader ? summaryLayout(panel.reader, block, size) : listLayout(panel, block, size)
}

export const panelLines = (panel: Panel, size: Size): Line[] =>
  layoutLines({ ...panelLayout(panel, sizeBeside(panel.message, size)), message: panel.message }, size.width)
