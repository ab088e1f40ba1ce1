// The title, message and key hints around a dialog's body.
import { cellWidth, fitTo, wrap } from "./cells.ts"
import { bold, type Line, type Size, type Span, span } from "./line.ts"

export interface Layout {
  title: string
  /** Right of the title: where in the content we are. */
  position: string
  /** In the gap under the title. */
  tabs?: Line
  body: Line[]
  message?: Span
  hints: [key: string, effect: string][]
}

/** A title and a gap above the body, a gap and the hints below. */
const LAYOUT_ROWS = 4

export const bodyHeight = ({ height }: Size): number => Math.max(1, height - LAYOUT_ROWS)

/** The room that is left once `message` has its rows, so that a long warning is read whole. */
export const sizeBeside = (message: Span | undefined, { width, height }: Size): Size => ({
  width,
  height: height - messageLines(message, width).length,
})

const messageLines = (message: Span | undefined, width: number): Line[] =>
  message ? wrap(message.text, width).map((text) => [span(text, message.tone)]) : []

export function layoutLines({ title, position, tabs = [], body, message, hints }: Layout, width: number): Line[] {
  return [
    [bold(fitTo(title, width - cellWidth(position) - 1)), span(` ${position}`, "muted")],
    tabs,
    ...body,
    [],
    ...messageLines(message, width),
    hints.flatMap(([key, effect], index) => [span(index ? `  ${key}` : key), span(` ${effect}`, "muted")]),
  ]
}
