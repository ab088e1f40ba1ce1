// A search's hits as the model reads them, each with the line or the page at which to open its original.

import { writtenBy } from "../conversation/authors.ts"
import { closedAtCuts, defuse, quote } from "../conversation/markers.ts"
import { type Conversation, messageProse } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { slice } from "../text/clip.ts"
import { PAGE_LENGTH, type PageSize, paginate } from "../text/pages.ts"
import { findOriginal, linesOf, type NumberedText, quotedText } from "./originals.ts"
import type { Hit } from "./search.ts"

export const HITS_PER_PAGE = 8

interface Setting {
  history: Conversation
  ledger: Ledger
  size: PageSize
}

/** The pages up to the one `wanted`, and the start of the next if there is one. Only those hits are described. */
export function hitPages(hits: readonly (() => string)[], size: PageSize, wanted: number): string[] {
  const pages: string[][] = []
  for (const describe of hits) {
    if (pages.length > wanted) break
    const [text = ""] = closedAtCuts(paginate(describe(), PAGE_LENGTH, size))
    const last = pages.at(-1)
    if (last && last.length < HITS_PER_PAGE && fits([...last, text].join("\n"), size)) last.push(text)
    else pages.push([text])
  }
  return pages.map((page) => page.join("\n"))
}

const fits = (text: string, size: PageSize): boolean => paginate(text, PAGE_LENGTH, size).length === 1

export function describeHit(hit: Hit, setting: Setting): string {
  const place = lineOf(hit, setting.size) ?? pageOf(hit, setting)
  const heading = defuse(`--- ${hit.ref} ${hit.what}${place ? `, ${place}` : ""}`)
  const quoted = (text: string): string => `${heading}\n${quote(writtenBy(hit.author, text))}`
  const whole = quoted(hit.excerpt.trim())
  if (fits(whole, setting.size)) return whole
  const fromHit = slice(hit.text, hit.at, hit.at + hit.excerpt.length)
  return quoted(fromHit)
}

/** A step's lines are those of its results, so its own text has none to ask for. */
function numberedText({ call, message }: Hit): NumberedText | undefined {
  if (call) return linesOf(call)
  return message && !message.calls.length ? { text: messageProse(message), first: 1 } : undefined
}

/** Unset for a hit outside the numbered text, or in a line that is longer than a page. */
function lineOf(hit: Hit, size: PageSize): string | undefined {
  const { text = "", first = 1 } = numberedText(hit) ?? {}
  const at = text.indexOf(hit.found)
  if (at < 0) return undefined
  const before = text.slice(0, at).split("\n")
  const line = `${before.at(-1)}${text.slice(at, at + PAGE_LENGTH).split("\n", 1)[0]}`
  return fits(line, size) ? `line ${first + before.length - 1}` : undefined
}

function pageOf({ ref, excerpt, found, message }: Hit, { history, ledger, size }: Setting): string | undefined {
  const text = quotedText([findOriginal(ref, message ? [message] : history, ledger)])
  const around = text.indexOf(excerpt)
  // A summary comes after the originals that it stands for.
  let left = around < 0 && !message ? text.lastIndexOf(found) : text.indexOf(found, around)
  const pages = paginate(text, PAGE_LENGTH, size)
  if (left < 0 || pages.length === 1) return undefined
  const index = pages.findIndex(({ length }) => {
    left -= length
    return left < 0
  })
  return `page ${index + 1}`
}
