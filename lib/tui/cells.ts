// Text measured in terminal cells, so that columns line up and nothing is cut off in any script.

const ASCII = /^[ -~]*$/
const WIDE =
  /\p{Emoji_Presentation}|\ufe0f|[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u

const segmenter = new Intl.Segmenter()

const glyphsOf = (text: string): string[] =>
  ASCII.test(text) ? [...text] : Array.from(segmenter.segment(text), ({ segment }) => segment)

const glyphWidth = (glyph: string): number => (WIDE.test(glyph) ? 2 : 1)

export const widthOf = (text: string): number => glyphsOf(text).reduce((sum, glyph) => sum + glyphWidth(glyph), 0)

/** Cuts text into pieces of at most `width` cells, wherever the edge falls. */
function chop(text: string, width: number): string[] {
  const pieces: string[] = []
  let piece = ""
  let used = 0
  for (const glyph of glyphsOf(text)) {
    if (piece && used + glyphWidth(glyph) > width) {
      pieces.push(piece)
      piece = ""
      used = 0
    }
    piece += glyph
    used += glyphWidth(glyph)
  }
  return [...pieces, piece]
}

/** Exactly `width` cells: padded, or cut with an ellipsis. */
export function fitTo(text: string, width: number): string {
  if (width < 3) return " ".repeat(Math.max(0, width))
  const kept = widthOf(text) <= width ? text : `${chop(text, width - 1)[0]}…`
  return kept + " ".repeat(width - widthOf(kept))
}

function wrapLine(line: string, width: number): string[] {
  const rows: string[] = []
  let row = ""
  for (const word of line.match(/ *[^ ]+/g) ?? []) {
    if (widthOf(row + word) <= width) {
      row += word
      continue
    }
    if (row) rows.push(row)
    const pieces = chop(row ? word.trimStart() : word, width)
    row = pieces.pop() ?? ""
    rows.push(...pieces)
  }
  return [...rows, row]
}

/** Breaks between words where it can. Blank lines and indentation stay. */
export const wrap = (text: string, width: number): string[] =>
  text
    .replaceAll("\t", "  ")
    .split("\n")
    .flatMap((line) => wrapLine(line.trimEnd(), width))
