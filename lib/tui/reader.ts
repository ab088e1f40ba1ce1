// A long text that scrolls: a block's summary, or a command's report.
import { wrap } from "./cells.ts"
import { type Move, moved } from "./keys.ts"
import { bodyHeight, type Layout } from "./layout.ts"
import { type Size, span } from "./line.ts"

export interface Reader {
  text: string
  /** The first row in view. */
  top: number
}

export function scrolled(reader: Reader, move: Move, size: Size): Reader {
  const page = bodyHeight(size)
  const last = Math.max(0, wrap(reader.text, size.width).length - page)
  return { ...reader, top: moved(reader.top, move, { page, last }) }
}

export function readerLayout(reader: Reader, size: Size): Omit<Layout, "title"> {
  const rows = wrap(reader.text, size.width)
  const page = bodyHeight(size)
  // The terminal may have grown since the last scroll.
  const top = Math.max(0, Math.min(reader.top, rows.length - page))
  const body = rows.slice(top, top + page).map((row) => [span(row)])
  if (rows.length <= page) return { body, position: "", hints: [] }
  return { body, position: `${top + 1}-${top + page} of ${rows.length}`, hints: [["↑↓", "scroll"]] }
}
