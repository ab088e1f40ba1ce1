// What the two hosts' projects have in common.

import type { ListedSession } from "../recall/other-hits.ts"

interface StoredSession {
  id: string
  parentID?: string
  title?: string
  time: { updated: number }
  tokens?: unknown
}

export const TURN_IS_RUNNING = "A turn is running, and the model would answer a new message. Try again when it ends."
export const UNDO_IS_PENDING = "A new message would make your undo final. Send a prompt or redo first."

export const SUMMARIZER_TITLE = "DCP summary"

/** The summariser's sessions only repeat their parents. */
const isSummarizer = ({ parentID, title }: StoredSession): boolean => Boolean(parentID) && title === SUMMARIZER_TITLE

export const describeSessions = (sessions: readonly StoredSession[]): ListedSession[] =>
  sessions
    .filter((session) => !isSummarizer(session))
    .map(({ id, parentID: parent, title = "untitled", time: { updated }, tokens }) => ({
      id,
      title,
      parent,
      updated,
      // A step adds to the count of tokens, but may leave the time as it is.
      version: JSON.stringify([updated, tokens]),
    }))
