import { type Row, readQuery, stateLabel, TABS, type Tab } from "../protocol.ts"
import { formatTokens } from "../text/format.ts"
import { cellWidth, fitTo, wrap } from "./cells.ts"
import { type Layout, layoutLines, sizeBeside } from "./layout.ts"
import { bold, type Line, type Size, span, type Tone } from "./line.ts"
import { canDrop, canRead, listHeight, type Panel, pinAction, selected, takesNote, toggleAction } from "./panel.ts"
import { type Reader, readerLayout } from "./reader.ts"

/** Below this the topic would be squeezed out, so the sizes give way. */
const WIDE_ENOUGH = 64

const STATE_TONES: Record<Row["state"], Tone> = {
  active: "good",
  restored: "warning",
  shown: "muted",
  brief: "accent",
  fetched: "warning",
  frame: "muted",
  group: "good",
  elsewhere: "muted",
  replaced: "muted",
  undone: "muted",
  compacted: "muted",
}

type Cells = Record<"ref" | "topic" | "covered" | "tokens" | "state", string>

const TAB_WORDS: Record<Tab, { name: string; title: string; empty: string; covered: string; tokens: string }> = {
  pruned: {
    name: "pruned",
    title: "what was pruned",
    empty: "Nothing has been pruned yet.",
    covered: "Tokens",
    tokens: "Now",
  },
  inView: {
    name: "in view",
    title: "what is in view",
    empty: "Nothing is in view yet.",
    covered: "",
    tokens: "Tokens",
  },
  fetchedBack: {
    name: "fetched back",
    title: "what the model fetched back",
    empty: "The model has fetched back nothing that was pruned.",
    covered: "In all",
    tokens: "Last",
  },
}

const wordsOf = ({ tab = TABS[0] }: Panel): (typeof TAB_WORDS)[Tab] => TAB_WORDS[tab]

function title(panel: Panel): string {
  if (!panel.query) return `DCP: ${wordsOf(panel).title}`
  const { text, inProject } = readQuery(panel.query)
  return `DCP: search ${inProject ? "of other sessions " : ""}for "${text}"`
}

/** Under the title, unless a search has the panel. */
const tabBar = (panel: Panel): Line =>
  panel.query
    ? []
    : [
        ...Object.values(TAB_WORDS).map((words) =>
          words === wordsOf(panel) ? bold(`[${words.name}]  `, "accent") : span(`${words.name}  `, "muted"),
        ),
        span("←→"),
      ]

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
    covered: wordsOf(panel).covered && formatTokens(row.covered),
    tokens: formatTokens(row.tokens),
    state: panel.tab === "inView" && takesNote(row) ? "summary" : stateLabel(row),
  }
  const [name, sizes, state] = columns(cells, panel, width)
  const tone = row.pinned ? "warning" : STATE_TONES[row.state]
  return [isCurrent ? bold(name, "accent") : span(name), span(sizes, "muted"), span(state, tone)]
}

function rowHints(row: Row, panel: Panel): Layout["hints"] {
  const [toggle, pin] = [toggleAction(row), pinAction(row)]
  const hints: Layout["hints"] = []
  if (row.state === "elsewhere") hints.push(["a", "attach"])
  if (pin) hints.push(["p", pin])
  if (canDrop(row, panel)) hints.push(["d", "drop"])
  if (takesNote(row)) hints.push(["n", "note"])
  if (toggle) hints.push(["r", toggle === "restore" ? "restore" : "re-apply"])
  return hints
}

function panelHints({ query }: Panel): Layout["hints"] {
  const scope: Layout["hints"] = query ? [["o", readQuery(query).inProject ? "this session" : "others"]] : []
  return [...scope, ["/", "search"], ["esc", query ? "back" : "close"]]
}

function emptyLayout(panel: Panel, { width }: Size): Layout {
  const where = readQuery(panel.query ?? "").inProject ? "the project's other sessions" : "this session"
  const empty = panel.query ? `That is nowhere in ${where}.` : wordsOf(panel).empty
  const body = panel.message ? [] : wrap(panel.waiting ? "Loading…" : empty, width).map((row) => [span(row, "muted")])
  return { title: title(panel), tabs: tabBar(panel), position: "", body, hints: panelHints(panel) }
}

function listLayout(panel: Panel, row: Row, size: Size): Layout {
  const { rows, cursor, query } = panel
  const height = listHeight(size)
  const top = Math.max(0, Math.min(cursor - Math.floor(height / 2), rows.length - height))
  const read: Layout["hints"] = canRead(row) ? [["enter", "read"]] : []
  return {
    title: title(panel),
    tabs: tabBar(panel),
    position: `${cursor + 1} of ${rows.length}`,
    body: [
      [
        span(
          columns({ ...wordsOf(panel), ref: "", topic: query ? "Text" : "What", state: "" }, panel, size.width).join(
            "",
          ),
          "muted",
        ),
      ],
      ...rows.slice(top, top + height).map((one) => rowLine(one, panel, size.width)),
      [],
      [span(fitTo(`${row.ref}, ${row.note}`, size.width), "muted")],
    ],
    hints: [["↑↓", "move"], ...read, ...rowHints(row, panel), ...panelHints(panel)],
  }
}

function contentLayout(reader: Reader, row: Row, panel: Panel, size: Size): Layout {
  const layout = readerLayout(reader, size)
  return {
    ...layout,
    title: [row.ref, stateLabel(row) && `(${stateLabel(row)})`, row.topic].filter(Boolean).join(" "),
    hints: [...layout.hints, ...rowHints(row, panel), ["esc", "back"]],
  }
}

function panelLayout(panel: Panel, size: Size): Layout {
  const row = selected(panel)
  if (!row) return emptyLayout(panel, size)
  return panel.reader ? contentLayout(panel.reader, row, panel, size) : listLayout(panel, row, size)
}

export const panelLines = (panel: Panel, size: Size): Line[] =>
  layoutLines({ ...panelLayout(panel, sizeBeside(panel.message, size)), message: panel.message }, size.width)
