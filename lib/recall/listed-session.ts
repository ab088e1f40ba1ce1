import { oneLine } from "../text/clip.ts"
import { formatDate } from "../text/format.ts"

/** One of the project's sessions, as the host lists it. */
export interface ListedSession {
  id: string
  title: string
  /** Of a subagent's session, the session that started it. */
  parent?: string
  updated: number
  /** Differs once the session has changed. */
  version: string
}

export const sessionName = ({ title, parent }: ListedSession): string =>
  `${parent ? "subagent " : ""}session "${oneLine(title, 80)}"`

/** `session "Fix the build", 2026-03-14 09:30` */
export const originOf = (session: ListedSession, time = session.updated): string =>
  `${sessionName(session)}, ${formatDate(time)}`
