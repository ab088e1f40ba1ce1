// A search's hits as the model reads them, each with its date and the line or the page at which to open its original.

import { writtenBy } from "../conversation/authors.ts"
import { closedAtCuts, correctionElement, defuse, quote } from "../conversation/markers.ts"
import type { Conversation } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { slice } from "../text/clip.ts"
import { formatDate } from "../text/format.ts"
import { PAGE_LENGTH, type PageSize, paginate } from "../text/pages.ts"
import { originOf } from "./listed-session.ts"
import { findOriginal, quotedText } from "./originals.ts"
import { HITS_PER_PAGE, type Hit } from "./search.ts"

/** A statement of a paragraph or two is shown whole. What qualifies a fact mostly comes after it. */
const EXCERPT = { length: 800, before: 300 }
/** Enough of the text at a hit to find it again in the original. */
const LANDMARK = 100

/** Of the session that searched. */
interface Setting {
  history: Conversation
  ledger: Ledger
  size: PageSize
}

/** The pages up to the one `wanted`, and the start of the next if there is one. Only those hits are read. */
export function hitPages(hits: readonly (() => Hit)[], setting: Setting, wanted: number): string[] {
  const { size } = setting
  const pages: string[][] = []
  for (const read of hits) {
    if (pages.length > wanted) break
    const [text = ""] = closedAtCuts(paginate(describeHit(read(), setting), PAGE_LENGTH, size))
    const last = pages.at(-1)
    if (last && last.length < HITS_PER_PAGE && fits([...last, text].join("\n"), size)) last.push(text)
    else pages.push([text])
  }
  return pages.map((page) => page.join("\n"))
}

const fits = (text: string, size: PageSize): boolean => paginate(text, PAGE_LENGTH, size).length === 1

export const whereAndWhen = ({ session, time }: Hit): string => (session ? originOf(session, time) : formatDate(time))

function describeHit(hit: Hit, setting: Setting): string {
  const { ref, what, author, text, at, mayOverrule, corrections = [] } = hit
  const place = placeOf(hit, setting)
  const newer = mayOverrule ? ", newer than the hit above" : ""
  const heading = defuse(`--- ${ref} ${what}${place ? `, ${place}` : ""} (${whereAndWhen(hit)})${newer}`)
  const from = (start: number): string =>
    [
      heading,
      quote(writtenBy(author, slice(text, start, start + EXCERPT.length).trim())),
      ...corrections.map((note) => correctionElement("that summary", note)),
    ].join("\n")
  const around = from(Math.max(0, Math.min(at - EXCERPT.before, text.length - EXCERPT.length)))
  return fits(around, setting.size) ? around : from(at)
}

/** A page serves for a hit outside the numbered text, or in a line that is longer than a page. */
function placeOf(hit: Hit, setting: Setting): string | undefined {
  const { text, at, numbered, session } = hit
  // Another session's history is not at hand, to count its pages.
  const page = (): string | undefined => (session ? undefined : pageOf(hit, setting))
  if (!numbered || at >= numbered.length) return page()
  const before = text.slice(0, at).split("\n")
  const line = `${before.at(-1)}${text.slice(at, at + PAGE_LENGTH).split("\n", 1)[0]}`
  return (!fits(line, setting.size) && page()) || `line ${numbered.first + before.length - 1}`
}

function pageOf({ ref, text, at, found, message }: Hit, { history, ledger, size }: Setting): string | undefined {
  const original = quotedText([findOriginal(ref, message ? [message] : history, ledger)])
  // A summary comes after the originals that it stands for.
  const find = (part: string): number => (message ? original.indexOf(part) : original.lastIndexOf(part))
  let left = find(text.slice(at, at + LANDMARK))
  if (left < 0) left = find(found)
  const pages = paginate(original, PAGE_LENGTH, size)
  if (left < 0 || pages.length === 1) return undefined
  const index = pages.findIndex(({ length }) => {
    left -= length
    return left < 0
  })
  return `page ${index + 1}`
}
