import type { Media } from "../conversation/message.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import { findOriginal } from "../recall/originals.ts"
import { search } from "../recall/search.ts"
import type { History } from "../session/host.ts"
import { assignRefs, loadHistory, open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { plural } from "../text/format.ts"
import { paginate } from "../text/pages.ts"
import { readRecallArguments } from "./arguments.ts"

export interface Recalled {
  text: string
  media: Media[]
}

const HITS_PER_PAGE = 8

/** Rejects with a message for the model. */
export function recall(runtime: Runtime, session: Session, raw: unknown): Promise<Recalled> {
  return session.run(async () => {
    const { ref, query = "", page } = readRecallArguments(raw)
    await open(runtime, session)
    const history = await loadHistory(runtime, session)
    if (!ref) return { text: searchPage(session, history, query, page), media: [] }

    const { text, media } = findOriginal(ref, history.all, session.ledger)
    const pages = paginate(text)
    const body = pages[page - 1]
    if (body === undefined) throw new Error(`${ref} has ${plural(pages.length, "page")}.`)
    const more = page < pages.length ? `; ask for page ${page + 1} to go on` : ""
    const heading = pages.length > 1 ? `Page ${page} of ${pages.length}${more}:\n` : ""
    return { text: heading + body, media: page === 1 ? media : [] }
  })
}

function searchPage(session: Session, { all, current }: History, query: string, page: number): string {
  // What native compaction took before the plugin came has no refs yet.
  const inList = existsIn(current)
  assignRefs(
    session,
    all.filter(({ key }) => !inList(key)),
  )

  const hits = search(query, all, render(current, session.ledger))
  if (!hits.length) return "Nothing that has left the view contains that."
  const shown = hits.slice((page - 1) * HITS_PER_PAGE, page * HITS_PER_PAGE)
  const more = hits.length > page * HITS_PER_PAGE ? ` Page ${page + 1} has more.` : ""
  const excerpts = shown.map(({ ref, what, excerpt }) => `--- ${ref} ${what}\n${excerpt.trim()}`)
  return [`Found in ${plural(hits.length, "place")}; recall a ref for all of it.${more}`, ...excerpts].join("\n")
}
