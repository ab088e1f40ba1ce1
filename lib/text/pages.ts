import { slice } from "./clip.ts"
import { plural } from "./format.ts"

/** Where a host cuts a tool's result, as both have it in their `tool_output` setting. */
export interface ToolOutputLimits {
  max_bytes?: number
  max_lines?: number
}

export interface PageSize {
  bytes: number
  lines: number
}

/** Under where both hosts cut unless told otherwise: 50 KB or 2,000 lines. */
const LARGEST_PAGE: PageSize = { bytes: 48_000, lines: 1800 }
const SMALLEST_PAGE: PageSize = { bytes: 40, lines: 1 }
/** A page's heading, and the tags of a quotation that runs over its ends. */
const AROUND_PAGE: PageSize = { bytes: 160, lines: 3 }
/** At three bytes a character, a page of this many stays under that. */
export const PAGE_LENGTH = 16_000

/** The largest page that the host passes whole, and that is no larger than `mostBytes`. */
export function pageSize(
  { max_bytes = Number.POSITIVE_INFINITY, max_lines = Number.POSITIVE_INFINITY }: ToolOutputLimits,
  mostBytes = LARGEST_PAGE.bytes,
): PageSize {
  const within = (unit: keyof PageSize, limit: number): number =>
    Math.floor(Math.max(SMALLEST_PAGE[unit], Math.min(LARGEST_PAGE[unit], limit - AROUND_PAGE[unit])))
  return { bytes: Math.min(mostBytes, within("bytes", max_bytes)), lines: within("lines", max_lines) }
}

/** Joined again, the pages are the text. `size` makes them shorter than `mostLength` characters where it must. */
export function paginate(text: string, mostLength = PAGE_LENGTH, size = LARGEST_PAGE): string[] {
  const bytes = Buffer.alloc(size.bytes)
  const encoder = new TextEncoder()
  const pages: string[] = []
  for (let start = 0; start < text.length; ) {
    const longest = slice(text, start, start + mostLength)
    const most = longest.slice(0, encoder.encodeInto(longest, bytes).read)
    const lines = most.split("\n", size.lines + 1)
    const whole = start + most.length === text.length && lines.length <= size.lines
    const wholeLines = `${lines.slice(0, -1).join("\n")}\n`
    const atLineEnd = lines.length > size.lines || wholeLines.length > most.length / 2
    const page = whole || !atLineEnd ? most : wholeLines
    pages.push(page)
    start += page.length
  }
  return pages.length ? pages : [""]
}

/** Counted from 1. Throws if `subject` has no such page. */
export function pageAt(pages: readonly string[], page: number, subject: string): string {
  const body = pages[page - 1]
  if (body === undefined) throw new Error(`${subject} has ${plural(pages.length, "page")}.`)
  return body
}
