import type { Media } from "../conversation/media.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import { recallPageBytes } from "../policy/emergency/room.ts"
import { hitPages } from "../recall/hits.ts"
import { findOriginals } from "../recall/originals.ts"
import { search } from "../recall/search.ts"
import { assignRefs, loadHistory } from "../session/history.ts"
import { open } from "../session/open.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { plural } from "../text/format.ts"
import { PAGE_LENGTH, pageSize, paginate, type ToolOutputLimits } from "../text/pages.ts"
import { parseLines, readRecallArguments } from "./arguments.ts"

export interface Recalled {
  text: string
  media: Media[]
}

/** Rejects with a message for the model. */
export function recall(
  runtime: Runtime,
  session: Session,
  raw: unknown,
  limits: ToolOutputLimits = {},
): Promise<Recalled> {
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
    // The room is measured at the first page, so that the pages of one original fit together, and are those a hit names.
    if (page === 1 || !session.pageBytes) session.pageBytes = session.lastGood && recallPageBytes(session.lastGood)
    const size = pageSize(limits, session.pageBytes)
    const { ledger } = session
    if (!ref) {
      const hits = search(query, history.all, ledger, render(history.current, ledger))
      if (!hits.length) return { text: "Nothing that has left the view contains that.", media: [] }
      const pages = hitPages(hits, { history: history.all, ledger, size }, page)
      const more = page < pages.length ? ` Page ${page + 1} has more.` : ""
      const heading = `Found in ${plural(hits.length, "place")}; recall a ref for all of it, or only the lines or page named.`
      return { text: `${heading}${more}\n${pick(pages, page, "The search")}`, media: [] }
    }

    const originals = findOriginals(ref, history.all, ledger, lines ? parseLines(lines) : undefined)
    const whole = originals.map(({ text }) => text).join("\n")
    const pages = paginate(whole, PAGE_LENGTH * Math.max(1, originals.length), size)
    const more = page < pages.length ? `; ask for page ${page + 1} to go on` : ""
    const heading = pages.length > 1 ? `Page ${page} of ${pages.length}${more}:\n` : ""
    return { text: heading + pick(pages, page, ref), media: page === 1 ? originals.flatMap(({ media }) => media) : [] }
  })
}

function pick(pages: readonly string[], page: number, subject: string): string {
  const body = pages[page - 1]
  if (body === undefined) throw new Error(`${subject} has ${plural(pages.length, "page")}.`)
  return body
}
