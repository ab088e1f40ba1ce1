import type { Media } from "../conversation/media.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import { recallPageBytes } from "../policy/emergency/room.ts"
import { findOriginals } from "../recall/originals.ts"
import { search } from "../recall/search.ts"
import { assignRefs, loadHistory } from "../session/history.ts"
import type { History } from "../session/host.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { plural } from "../text/format.ts"
import { PAGE_LENGTH, paginate } from "../text/pages.ts"
import { parseLines, readRecallArguments } from "./arguments.ts"

export interface Recalled {
  text: string
  media: Media[]
}

const HITS_PER_PAGE = 8

/** Rejects with a message for the model. */
export function recall(runtime: Runtime, session: Session, raw: unknown): Promise<Recalled> {
  return session.run(async () => {
    const { ref, query = "", lines, page } = readRecallArguments(raw)
    await open(runtime, session)
    const history = await loadHistory(runtime, session)
    // What native compaction took before the plugin came has no refs yet.
    const inList = existsIn(history.current)
    assignRefs(
      session,
      history.all.filter(({ key }) => !inList(key)),
    )
    if (!ref) return { text: searchPage(session, history, query, page), media: [] }

    const originals = findOriginals(ref, history.all, session.ledger, lines ? parseLines(lines) : undefined)
    // The room is measured at the first page, so that the pages of one original fit together.
    if (page === 1 || !session.pageBytes) session.pageBytes = session.lastGood && recallPageBytes(session.lastGood)
    const whole = originals.map(({ text }) => text).join("\n")
    const pages = paginate(whole, PAGE_LENGTH * Math.max(1, originals.length), session.pageBytes)
    const body = pages[page - 1]
    if (body === undefined) throw new Error(`${ref} has ${plural(pages.length, "page")}.`)
    const more = page < pages.length ? `; ask for page ${page + 1} to go on` : ""
    const heading = pages.length > 1 ? `Page ${page} of ${pages.length}${more}:\n` : ""
    return { text: heading + body, media: page === 1 ? originals.flatMap(({ media }) => media) : [] }
  })
}

function searchPage(session: Session, { all, current }: History, query: string, page: number): string {
  const hits = search(query, all, session.ledger, render(current, session.ledger))
  if (!hits.length) return "Nothing that has left the view contains that."
  const shown = hits.slice((page - 1) * HITS_PER_PAGE, page * HITS_PER_PAGE)
  const more = hits.length > page * HITS_PER_PAGE ? ` Page ${page + 1} has more.` : ""
  const excerpts = shown.map(({ ref, what, excerpt }) => `--- ${ref} ${what}\n${excerpt.trim()}`)
  return [`Found in ${plural(hits.length, "place")}; recall a ref for all of it.${more}`, ...excerpts].join("\n")
}
