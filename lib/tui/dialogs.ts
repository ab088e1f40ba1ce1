// The two dialogs, live: state in signals, keys bound for as long as one is open.

import { createComponent, type Element, useTerminalDimensions } from "opentui:runtime-module:%40opentui%2Fsolid"
import { createSignal } from "opentui:runtime-module:solid-js"
import type { PanelRequest } from "../protocol.ts"
import { oneLine } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { decodeReply } from "./decode.ts"
import { draw, type Palette } from "./draw.ts"
import { type Action, isMove, KEYS } from "./keys.ts"
import { layoutLines } from "./layout.ts"
import type { Line, Size } from "./line.ts"
import { answered, failed, noting, OPENING, type Panel, pressed, searching, selected } from "./panel.ts"
import { panelLines } from "./panel-view.ts"
import { type Reader, readerLayout, scrolled } from "./reader.ts"

/** What a dialog needs from a host. */
export interface DialogHost {
  palette(): Palette
  /** In the host's "large" dialog. */
  show(render: () => Element): void
  close(): void
  /** Asks for a line of text, in the host's own dialog and in place of ours. Undefined if the user backs out. */
  prompt(title: string): Promise<string | undefined>
  /** Called while rendering. The bindings outrank the host's own, and end with the dialog. */
  bind(bindings: { key: string; run(): void }[]): void
}

interface Content {
  lines(size: Size): Line[]
  press(action: Action, size: Size): void
}

/** The palette entry that opens the panel. */
export const PANEL_COMMAND = {
  id: "dcp.panel",
  title: "DCP: browse what was pruned",
  slash: "dcp-panel",
  needsSession: "Open a session to see what was pruned in it.",
} as const

const LONGEST_QUERY = 200
const PADDING = { paddingLeft: 2, paddingRight: 2, paddingBottom: 1 }

/**
 * Both hosts make a large dialog 88 cells wide, or 2 less than the terminal, and start it a quarter of the way down.
 */
const roomIn = (terminal: Size): Size => ({
  width: Math.min(88, terminal.width - 2) - PADDING.paddingLeft - PADDING.paddingRight,
  height: Math.floor(terminal.height * 0.75) - 3,
})

function open(host: DialogHost, content: Content): void {
  function dialog(): Element {
    const terminal = useTerminalDimensions()
    const room = (): Size => roomIn(terminal())
    host.bind(Object.entries(KEYS).map(([key, action]) => ({ key, run: () => content.press(action, room()) })))
    return draw(() => content.lines(room()), host.palette, PADDING)
  }
  host.show(() => createComponent(dialog, {}))
}

export function openPanel(host: DialogHost, ask: (request: PanelRequest) => Promise<unknown>): void {
  const [panel, setPanel] = createSignal<Panel>({ rows: [], cursor: 0 })

  async function send(request: PanelRequest): Promise<void> {
    try {
      const reply = decodeReply(await ask(request))
      setPanel(answered(panel(), reply))
    } catch (error) {
      setPanel(failed(panel(), oneLine(errorMessage(error), 200)))
    }
  }

  function advance(next: Panel): void {
    const request = next.waiting === panel().waiting ? undefined : next.waiting
    setPanel(next)
    if (request) void send(request)
  }

  async function askForQuery(): Promise<void> {
    const query = oneLine((await host.prompt("Search the whole session")) ?? "", LONGEST_QUERY)
    if (query) advance(searching(query))
    open(host, content)
  }

  async function askForNote(): Promise<void> {
    const text = (await host.prompt(`Your note on ${selected(panel())?.ref}, for the model`))?.trim()
    if (text) advance(noting(panel(), text))
    open(host, content)
  }

  const content: Content = {
    lines: (size) => panelLines(panel(), size),
    press(action, size) {
      const next = pressed(panel(), action, size)
      if (next === "closed") host.close()
      else if (next === "asks") void askForQuery()
      else if (next === "asksForNote") void askForNote()
      else advance(next)
    },
  }
  advance(OPENING)
  open(host, content)
}

export function openReport(host: DialogHost, text: string): void {
  const [reader, setReader] = createSignal<Reader>({ text, top: 0 })
  open(host, {
    lines(size) {
      const layout = readerLayout(reader(), size)
      return layoutLines({ ...layout, title: "DCP", hints: [...layout.hints, ["esc", "close"]] }, size.width)
    },
    press(action, size) {
      if (action === "back" || action === "open") host.close()
      else if (isMove(action)) setReader(scrolled(reader(), action, size))
    },
  })
}
