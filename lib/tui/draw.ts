// Lines to OpenTUI elements. There is no JSX, because an installed package is loaded as it is, with no compiler for it.
import { createElement, type Element, insert, setProp } from "opentui:runtime-module:%40opentui%2Fsolid"
import { createSignal, onCleanup } from "opentui:runtime-module:solid-js"
import type { Line, Span, Tone } from "./line.ts"

/** The theme's colour objects, which only OpenTUI looks into. */
export type Palette = Record<Tone, unknown>

function element(tag: "box" | "text" | "span", props: object, children: Parameters<typeof insert>[1]): Element {
  const node = createElement(tag)
  for (const [name, value] of Object.entries(props)) setProp(node, name, value)
  insert(node, children)
  return node
}

/** A cache goes cold with no event to say so. */
const REDRAW_MS = 15_000

/** Draws again whenever something that `lines` or `palette` read has changed, and as time passes. */
export function draw(lines: () => Line[], palette: () => Palette, layout: object = {}): Element {
  const drawSpan = ({ text, tone, bold }: Span): Element =>
    element("span", { style: { fg: palette()[tone], bold } }, text)
  const drawLine = (line: Line): Element => element("text", { height: 1, wrapMode: "none" }, line.map(drawSpan))
  const [clock, setClock] = createSignal(0)
  const timer = setInterval(() => setClock(Date.now()), REDRAW_MS)
  onCleanup(() => clearInterval(timer))
  return element("box", { flexShrink: 0, ...layout }, () => {
    clock()
    return lines().map(drawLine)
  })
}
