import { slice } from "./clip.ts"

/** Both hosts cut a tool result at about 50 KB or 2,000 lines. At three bytes a character, a page stays under. */
const PAGE = { length: 16_000, lines: 1800 }

/** Joined again, the pages are the text. */
export function paginate(text: string): string[] {
  const pages: string[] = []
  for (let start = 0; start < text.length; ) {
    const most = slice(text, start, start + PAGE.length)
    const lines = most.split("\n", PAGE.lines + 1)
    const whole = start + most.length === text.length && lines.length <= PAGE.lines
    const wholeLines = `${lines.slice(0, -1).join("\n")}\n`
    const atLineEnd = lines.length > PAGE.lines || wholeLines.length > PAGE.length / 2
    const page = whole || !atLineEnd ? most : wholeLines
    pages.push(page)
    start += page.length
  }
  return pages.length ? pages : [""]
}
