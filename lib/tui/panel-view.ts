import { type Row, stateLabel } from "../protocol.ts"
import { formatTokens } from "../text/format.ts"
import { cellWidth, fitTo, wrap } from "./cells.ts"
import { type Layout, layoutLines, sizeBeside } from "./layout.ts"
import { bold, type Line, type Size, span, type Tone } from "./line.ts"
import { listHeight, type Panel, pinAction, selected, toggleAction } from "./panel.ts"
import { type Reader, readerLayout } from "./reader.ts"

/** Below this the topic would be squeezed out, so the sizes give way. */
const WIDE_ENOUGH = 64

const STATE_TONES: Record<Row["state"], Tone> = {
  active: "good",
  restored: "warning",
  shown: "muted",
  brief: "accent",
  replaced: "muted",
  undone: "muted",
  compacted: "muted",
}

type Cells = Record<"ref" | "topic" | "covered" | "tokens" | "state", string>

const HEADINGS: Cells = { ref: "", topic: "What", covered: "Tokens", tokens: "Now", state: "" }

const title = ({ query }: Panel): string => (query ? `DCP: search for "${query}"` : "DCP: what was pruned")

function columns(cells: Cells, { query }: Panel, width: number): [name: string, sizes: string, state: string] {
  const sizes = width >= WIDE_ENOUGH && !query ? `${cells.covered.padStart(7)}${cells.tokens.padStart(7)}` : ""
  const state = `  ${cells.state.padEnd(9)}`
  return [fitTo(`${cells.ref.padEnd(10)}${cells.topic}`, width - cellWidth(sizes + state)), sizes, state]
}

function rowLine(row: Row, panel: Panel, width: number): Line {
  const isCurrent = row === selected(panel)
  const cells: Cells = {
    ref: `${isCurrent ? "›" : " "} ${row.ref} `,
    topic: row.topic,
    covered: formatTokens(row.covered),
    tokens: formatTokens(row.tokens),
    state: stateLabel(row),
  }
  const [name, sizes, state] = columns(cells, panel, width)
  const tone = row.pinned ? "warning" : STATE_TONES[row.state]
  return [isCurrent ? bold(name, "accent") : span(name), span(sizes, "muted"), span(state, tone)]
}

function rowHints(row: Row): Layout["hints"] {
  const [toggle, pin] = [toggleAction(row), pinAction(row)]
  const hints: Layout["hints"] = pin ? [["p", pin]] : []
  return toggle ? [...hints, ["r", toggle === "restore" ? "restore" : "re-apply"]] : hints
}

const panelHints = ({ query }: Panel): Layout["hints"] => [
  ["/", "search"],
  ["esc", query ? "back" : "close"],
]

function emptyLayout(panel: Panel, { width }: Size): Layout {
  const empty = panel.query ? "That is nowhere in this session." : "Nothing has been pruned yet."
  const body = panel.message ? [] : wrap(panel.waiting ? "Loading…" : empty, width).map((row) => [span(row, "muted")])
  return { title: title(panel), position: "", body, hints: panelHints(panel) }
}

function listLayout(panel: Panel, row: Row, size: Size): Layout {
  const { rows, cursor, query } = panel
  const height = listHeight(size)
  const top = Math.max(0, Math.min(cursor - Math.floor(height / 2), rows.length - height))
  return {
    title: title(panel),
    position: `${cursor + 1} of ${rows.length}`,
    body: [
      [span(columns({ ...HEADINGS, topic: query ? "Text" : "What" }, panel, size.width).join(""), "muted")],
      ...rows.slice(top, top + height).map((one) => rowLine(one, panel, size.width)),
      [],
      [span(fitTo(`${row.ref}, ${row.note}`, size.width), "muted")],
    ],
    hints: [["↑↓", "move"], ["enter", "read"], ...rowHints(row), ...panelHints(panel)],
  }
}

function contentLayout(reader: Reader, row: Row, size: Size): Layout {
  const layout = readerLayout(reader, size)
  return {
    ...layout,
    title: `${row.ref} (${stateLabel(row)}) ${row.topic}`,
    hints: [...layout.hints, ...rowHints(row), ["esc", "back"]],
  }
}

function panelLayout(panel: Panel, size: Size): Layout {
  const row = selected(panel)
  if (!row) return emptyLayout(panel, size)
  return panel.reader ? contentLayout(panel.reader, row, size) : listLayout(panel, row, size)
}

export const panelLines = (panel: Panel, size: Size): Line[] =>
  layoutLines({ ...panelLayout(panel, sizeBeside(panel.message, size)), message: panel.message }, size.width)
