// Text measured in terminal cells, so that columns line up and nothing is cut off in any script.
import stringWidth from "string-width"
import wrapAnsi from "wrap-ansi"

export const cellWidth = (text: string): number => stringWidth(text)

/** Exactly `width` cells: padded, or cut with an ellipsis. */
export function fitTo(text: string, width: number): string {
  if (width < 3) return " ".repeat(Math.max(0, width))
  const [start] = wrapAnsi(text, width - 1, { hard: true, wordWrap: false, trim: false }).split("\n")
  const kept = cellWidth(text) <= width ? text : `${start}…`
  return kept + " ".repeat(Math.max(0, width - cellWidth(kept)))
}

/** Breaks between words where it can. Blank lines and indentation stay. */
export const wrap = (text: string, width: number): string[] =>
  text
    .replaceAll("\t", "  ")
    .split("\n")
    .flatMap((line) => {
      const indent = " ".repeat(Math.min(line.search(/\S|$/), width >> 1))
      const rows = wrapAnsi(line, width - indent.length, { hard: true }).split("\n")
      return rows.map((row) => (row ? indent + row : row))
    })
