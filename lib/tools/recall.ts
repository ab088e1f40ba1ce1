import { closedAtCuts, defuse } from "../conversation/markers.ts"
import type { Media } from "../conversation/media.ts"
import { splitRefs } from "../conversation/refs.ts"
import { refIn, splitBySession } from "../conversation/session-refs.ts"
import { render } from "../pipeline/render.ts"
import { existsIn } from "../pipeline/sync.ts"
import { recallPageBytes } from "../policy/emergency/room.ts"
import { listDocuments } from "../recall/documents.ts"
import { hitPages } from "../recall/hits.ts"
import { type ListedSession, sessionName } from "../recall/listed-session.ts"
import { findOriginals, type Original, quotedText } from "../recall/originals.ts"
import { assignRefs, findEarlier, loadHistory } from "../session/history.ts"
import type { History } from "../session/host.ts"
import { open } from "../session/open.ts"
import {
  type Found,
  listProject,
  originalsIn,
  searchProject,
  searchSession,
  sessionTagged,
  withSubagents,
} from "../session/other-sessions.ts"
import type { Runtime } from "../session/runtime.ts"
import type { Session } from "../session/session.ts"
import { oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"
import { PAGE_LENGTH, type PageSize, pageAt, pageSize, paginate, type ToolOutputLimits } from "../text/pages.ts"
import { parseLines, readRecallArguments } from "./arguments.ts"
import { type AskUser, accessFor, requirePermission } from "./permission.ts"

export interface Recalled {
  text: string
  media: Media[]
}

const MOST_REPEATS = 2

/** One call of the tool. */
interface Job {
  runtime: Runtime
  session: Session
  history: History
  page: number
  size: PageSize
  ask?: AskUser
}

/** Rejects with a message for the model. */
export async function recall(
  runtime: Runtime,
  session: Session,
  raw: unknown,
  limits: ToolOutputLimits = {},
  ask?: AskUser,
): Promise<Recalled> {
  const { ref, query = "", lines, scope, page } = readRecallArguments(raw)
  // Only this much holds the session's queue, so that commands still answer while the user is being asked.
  const job = await session.run(async (): Promise<Job> => {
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
    return { runtime, session, history, page, size: pageSize(limits, session.pageBytes), ask }
  })
  if (ref) return openRefs(job, ref, lines)
  return { text: await (scope === "project" ? searchElsewhere(job, query) : searchHere(job, query)), media: [] }
}

async function openRefs(job: Job, list: string, range?: string): Promise<Recalled> {
  const { runtime, session, history, page, size } = job
  const lines = range ? parseLines(range) : undefined
  const parts = splitBySession(list).flatMap(({ tag, refs }) =>
    splitRefs(refs).map((ends) => ({ tag, refs: ends.filter(Boolean).join("-") })),
  )
  const sessions = parts.some(({ tag }) => tag) ? await listProject(runtime) : []
  const wanted = parts.map(({ tag, refs }) => ({ refs, other: tag ? sessionTagged(tag, sessions) : undefined }))
  for (const { other, refs } of wanted) if (other) await requireAccess(job, other, refs, sessions)

  const originals: Original[] = []
  const texts: string[] = []
  for (const { other, refs } of wanted) {
    const found = other
      ? await originalsIn(runtime, other, refs, lines)
      : { origin: "this session", originals: findOriginals(refs, history.all, session.ledger, { lines }) }
    if (sessions.length) texts.push(`From ${defuse(found.origin)}:`)
    texts.push(quotedText(found.originals))
    originals.push(...found.originals)
    // Ranges may overlap a little, but a list must not multiply the history.
    const named = new Set(originals.map(({ sections }) => sections.map(({ heading }) => heading).join()))
    if (originals.length > MOST_REPEATS * named.size)
      throw new Error("The list names the same messages again and again. Give each ref once.")
  }
  const pages = closedAtCuts(paginate(texts.join("\n"), PAGE_LENGTH * Math.max(1, originals.length), size))
  const more = page < pages.length ? `; ask for page ${page + 1} to go on` : ""
  const heading = pages.length > 1 ? `Page ${page} of ${pages.length}${more}:\n` : ""
  return { text: heading + pageAt(pages, page, list), media: page === 1 ? originals.flatMap(({ media }) => media) : [] }
}

/** A session's own subagents are part of it, and so is a session whose work the user has handed to it. */
async function requireAccess(job: Job, other: ListedSession, refs: string, sessions: ListedSession[]): Promise<void> {
  const { runtime, session, ask } = job
  if (withSubagents([session.id, ...session.ledger.handedFrom], sessions).includes(other)) return
  const ref = refIn(other.id, refs)
  const question = { what: `Read ${refs} of ${sessionName(other)}`, wasAllowed: session.allowed.refs.has(ref) }
  await requirePermission(runtime, session, question, ask)
  session.allowed.refs.add(ref)
}

async function searchElsewhere(job: Job, query: string): Promise<string> {
  const { runtime, session, ask } = job
  const { allowed, signal } = session
  const what = `Search this project's other sessions for "${oneLine(query, 200)}"`
  await requirePermission(runtime, session, { what, wasAllowed: allowed.queries.has(query) }, ask)
  allowed.queries.add(query)

  const found = await searchProject(runtime, session, job.history.all, query, signal)
  const hits = found.hits.map((read) => () => {
    const hit = read()
    allowed.refs.add(hit.ref)
    return hit
  })
  const next = "With no scope, this session is searched."
  return listHits(job, { ...found, hits }, "That was not found in this project's other sessions.", next)
}

async function searchHere(job: Job, query: string): Promise<string> {
  const { runtime, session, history } = job
  const { ledger, signal } = session
  const rendering = render(history.current, ledger, { earlier: findEarlier(history.all, history.current) })
  const documents = listDocuments(history.all, ledger, rendering)
  const found = await searchSession(runtime, session, { history: history.all, documents }, query, signal)
  const mayWiden = runtime.host.project && accessFor(runtime, session) !== "deny"
  const next = mayWiden ? 'With scope "project", other sessions are searched.' : ""
  return listHits(job, found, "Nothing that has left the view contains that.", next)
}

/** `next` names the other search that there is, for when this one has no answer. */
function listHits(job: Job, { hits, isAnswered, shortfall }: Found, ifNone: string, next: string): string {
  const { session, history, size, page } = job
  const sentences = (...some: (string | false)[]): string => some.filter(Boolean).join(" ")
  if (!hits.length) return sentences(ifNone, shortfall, next)
  const pages = hitPages(hits, { history: history.all, ledger: session.ledger, size }, page)
  const heading = sentences(
    `Found in ${plural(hits.length, "place")}${isAnswered ? "" : ", only in part"};`,
    "recall a ref for all of it, or only the lines or page named.",
    page < pages.length && `Page ${page + 1} has more.`,
    shortfall,
    !isAnswered && next,
  )
  return `${heading}\n${pageAt(pages, page, "The search")}`
}
