import { slice } from "./clip.ts"

/** Both hosts cut a tool result at about 50 KB or 2,000 lines. */
const HOST_CUT = { bytes: 48_000, lines: 1800 }
/** At three bytes a character, a page of this many stays under that. */
export const PAGE_LENGTH = 16_000

/** Joined again, the pages are the text. `mostBytes` makes them shorter than `mostLength` characters where it must. */
export function paginate(text: string, mostLength = PAGE_LENGTH, mostBytes = HOST_CUT.bytes): string[] {
  const bytes = Buffer.alloc(Math.min(mostBytes, HOST_CUT.bytes))
  const encoder = new TextEncoder()
  const pages: string[] = []
  for (let start = 0; start < text.length; ) {
    const longest = slice(text, start, start + mostLength)
    const most = longest.slice(0, encoder.encodeInto(longest, bytes).read)
    const lines = most.split("\n", HOST_CUT.lines + 1)
    const whole = start + most.length === text.length && lines.length <= HOST_CUT.lines
    const wholeLines = `${lines.slice(0, -1).join("\n")}\n`
    const atLineEnd = lines.length > HOST_CUT.lines || wholeLines.length > most.length / 2
    const page = whole || !atLineEnd ? most : wholeLines
    pages.push(page)
    start += page.length
  }
  return pages.length ? pages : [""]
}
