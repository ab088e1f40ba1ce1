// Reads and searches the project's other sessions. Nothing here writes, to them or to the disk.

import { tryStat } from "../config/places.ts"
import { subagentsOf } from "../conversation/call.ts"
import type { LineRange } from "../conversation/lines.ts"
import type { Conversation } from "../conversation/message.ts"
import { isTagOf, sessionTag } from "../conversation/session-refs.ts"
import { fold } from "../ledger/fold.ts"
import { identify, matchIDs } from "../ledger/identity.ts"
import { type Ledger, refNumber } from "../ledger/ledger.ts"
import { readRefsOnly } from "../ledger/refs-only.ts"
import { type Document, listDocuments } from "../recall/documents.ts"
import { type ListedSession, originOf, sessionName } from "../recall/listed-session.ts"
import { findOriginals, type Original } from "../recall/originals.ts"
import { type Results, search } from "../recall/search.ts"
import { packSession, type SessionText, sessionText } from "../recall/session-text.ts"
import { oneLine } from "../text/clip.ts"
import { errorMessage, formatDate, plural } from "../text/format.ts"
import { loadStoredHistory } from "./history.ts"
import type { Project } from "./host.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { TIMEOUT_MS, withTimeout } from "./timeouts.ts"

interface SearchLimits {
  /** A turn is waiting. What has been read by then stays in memory, so the next search gets further. */
  ms: number
  bytes: number
}

const LIMITS: SearchLimits = { ms: 9000, bytes: 200e6 }

export function projectOf({ host }: Runtime): Project {
  if (!host.project) throw new Error("This host gives no access to other sessions.")
  return host.project
}

/** The latest first. The host is asked each time, which is what keeps out deleted sessions and other projects'. */
export async function listProject(runtime: Runtime): Promise<ListedSession[]> {
  const sessions = await withTimeout(TIMEOUT_MS.history, projectOf(runtime).sessions()).catch((error: unknown) => {
    throw new Error(`opencode did not list the project's sessions: ${errorMessage(error)}`)
  })
  runtime.texts.keepOnly(new Set(sessions.map(({ id }) => id)))
  return sessions.toSorted((a, b) => b.updated - a.updated)
}

/** These sessions, their subagents, and the subagents that those started in turn. */
export function withSubagents(ids: readonly string[], sessions: readonly ListedSession[]): ListedSession[] {
  const family = new Set(ids)
  for (const member of family) for (const { id, parent } of sessions) if (parent === member) family.add(id)
  return sessions.filter(({ id }) => family.has(id))
}

export function sessionTagged(tag: string, sessions: readonly ListedSession[]): ListedSession {
  const [session, other] = sessions.filter(({ id }) => isTagOf(tag, id))
  if (!session) throw new Error(`This project has no session "${oneLine(tag, 40)}". It may have been deleted.`)
  if (other) throw new Error(`"${tag}" could be ${session.id} or ${other.id}. Put the whole id before the slash.`)
  return session
}

/** A message that has no ref yet gets, in memory, the one that its own session is going to give it. */
async function readSession(runtime: Runtime, id: string): Promise<{ history: Conversation; ledger: Ledger }> {
  const { all } = await loadStoredHistory(runtime, { id })
  const stored = readRefsOnly(runtime.store.journal(id).path)
  const ledger = stored.unbound ? fold(stored, [matchIDs(all, stored)]) : stored
  const history = identify(all, ledger)
  const fresh = history.filter((message) => refNumber(ledger, message) === undefined)
  const [keys, ids] = [fresh.map(({ key }) => key), fresh.map((message) => message.id)]
  return { history, ledger: fold(ledger, [{ type: "refs", first: ledger.nextRef, keys, ids }]) }
}

/** `origin` says where and when they are from. */
export async function originalsIn(
  runtime: Runtime,
  session: ListedSession,
  refs: string,
  lines?: LineRange,
): Promise<{ origin: string; originals: Original[] }> {
  try {
    const { history, ledger } = await readSession(runtime, session.id)
    const originals = findOriginals(refs, history, ledger, { lines, prefix: `${sessionTag(session.id)}/` })
    return { origin: originOf(session, originals[0]?.time), originals }
  } catch (error) {
    throw new Error(`In ${sessionName(session)}: ${errorMessage(error)}`)
  }
}

export interface Found extends Results {
  /** What was not searched, in a sentence or two; empty if all was. */
  shortfall: string
}

/** What a plain search covers besides the session's own documents: its subagents, and those it was handed off from. */
export async function searchSession(
  runtime: Runtime,
  { ledger }: Session,
  own: { history: Conversation; documents: readonly Document[] },
  query: string,
  signal?: AbortSignal,
): Promise<Found> {
  const started = subagentsIn(own.history)
  const related = runtime.host.project ? [...started, ...ledger.handedFrom] : []
  const loadRelated = async (): Promise<Loaded> => {
    const sessions = related.length ? await listProject(runtime) : []
    return loadTexts(runtime, withSubagents(related, sessions), signal)
  }
  const { texts, shortfall } = await loadRelated().catch((error: unknown) => ({
    texts: [],
    shortfall: `Subagents and earlier sessions were not searched (${errorMessage(error)}).`,
  }))
  return { ...search(query, [sessionText(own.documents), ...withoutUndone(texts, started)]), shortfall }
}

/** All the project's sessions but this one. */
export async function searchProject(
  runtime: Runtime,
  session: Session,
  history: Conversation,
  query: string,
  signal?: AbortSignal,
  limits = LIMITS,
): Promise<Found> {
  const others = (await listProject(runtime)).filter(({ id }) => id !== session.id)
  const { texts, shortfall } = await loadTexts(runtime, others, signal, limits)
  return { ...search(query, withoutUndone(texts, subagentsIn(history), session.id)), shortfall }
}

const subagentsIn = (history: Conversation): string[] => history.flatMap(({ calls }) => subagentsOf(calls))

/** A subagent's session outlives the undoing of the turn that started it, but no call names it any more. */
function withoutUndone(texts: readonly SessionText[], started: readonly string[], ownID?: string): SessionText[] {
  const named = new Set([...started, ...texts.flatMap(({ subagents = [] }) => subagents)])
  const known = new Set([ownID, ...texts.flatMap(({ session, subagents }) => (subagents ? session?.id : []))])
  const sessions = texts.flatMap(({ session }) => session ?? [])
  const undone = sessions.flatMap(({ id, parent }) => (parent && known.has(parent) && !named.has(id) ? id : []))
  const gone = withSubagents(undone, sessions)
  return texts.filter(({ session }) => !session || !gone.includes(session))
}

interface Loaded {
  texts: SessionText[]
  shortfall: string
}

async function loadTexts(
  runtime: Runtime,
  sessions: readonly ListedSession[],
  signal?: AbortSignal,
  limits = LIMITS,
): Promise<Loaded> {
  const deadline = performance.now() + limits.ms
  const searched: SessionText[] = []
  const unread: ListedSession[] = []
  let stop: string | undefined
  for (const session of sessions) {
    signal?.throwIfAborted()
    // The host's listing does not change with every step, but our journal does.
    const version = `${session.version} ${tryStat(runtime.store.journal(session.id).path)?.size}`
    let text = runtime.texts.get(session.id, version)
    if (!text && searched.length) {
      if (runtime.texts.bytes > limits.bytes) stop = "The rest would take too much memory."
      else if (performance.now() > deadline) stop = "Time ran out; the same search again looks further back."
      if (stop) break
    }
    text ??= await loadText(runtime, session.id, version).catch(() => undefined)
    if (text) searched.push({ ...text, session })
    else unread.push(session)
  }
  const reached = searched.length + unread.length
  const oldest = formatDate(sessions[reached - 1]?.updated ?? 0)
  const shortfall = [
    stop && `Only the latest ${reached} of ${sessions.length} sessions were searched, back to ${oldest}. ${stop}`,
    unread.length > 0 && `${plural(unread.length, "session")} could not be read.`,
  ]
  return { texts: searched, shortfall: shortfall.filter(Boolean).join(" ") }
}

async function loadText(runtime: Runtime, id: string, version: string): Promise<SessionText> {
  const { history, ledger } = await readSession(runtime, id)
  const subagents = history[0]?.checkpoint ? undefined : subagentsIn(history)
  const text = { ...packSession(listDocuments(history, ledger)), subagents }
  runtime.texts.set(id, version, text)
  return text
}
