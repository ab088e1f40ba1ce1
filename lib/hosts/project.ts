// What the two hosts' projects have in common.
import { existsSync } from "node:fs"
import { dirname, join, resolve } from "node:path"

import type { ListedSession } from "../recall/listed-session.ts"
import { distinct } from "../text/values.ts"

interface StoredSession {
  id: string
  projectID: string
  directory: string
  revert?: unknown
  parentID?: string
  title?: string
  time: { created: number; updated: number }
  tokens?: unknown
}

export const TURN_IS_RUNNING = "A turn is running, and the model would answer a new message. Try again when it ends."
export const UNDO_IS_PENDING = "A new message would make your undo final. Send a prompt or redo first."

export const SUMMARIZER_TITLE = "DCP summary"

/** The summariser's sessions only repeat their parents. */
const isSummarizer = ({ parentID, title }: StoredSession): boolean => Boolean(parentID) && title === SUMMARIZER_TITLE

/** Both hosts give this id to every repository that has no commit yet, and opencode 1 to every other folder too. */
export const NO_PROJECT = "global"

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder))
}

/**
 * A project's id changes with its first commit and with its remote, so its sessions go by their folders. The id adds
 * those in its other checkouts.
 */
function inProject(directory: string, sessions: readonly StoredSession[]): StoredSession[] {
  const homeOf = (folder: string): string => resolve((existsSync(folder) && repositoryOf(folder)) || folder)
  const home = homeOf(directory)
  const folders = new Set(distinct(sessions.map((one) => one.directory)).filter((folder) => homeOf(folder) === home))
  const [latest] = sessions.filter((one) => folders.has(one.directory)).sort((a, b) => b.time.created - a.time.created)
  return sessions.filter(
    (one) => folders.has(one.directory) || (one.projectID === latest?.projectID && one.projectID !== NO_PROJECT),
  )
}

/** Those of all the host's sessions that belong to the project in this folder. */
export const describeSessions = (directory: string, sessions: readonly StoredSession[]): ListedSession[] =>
  inProject(directory, sessions)
    .filter((session) => !isSummarizer(session))
    .map(({ id, parentID: parent, title = "untitled", time: { updated }, tokens, revert }) => ({
      id,
      title,
      parent,
      updated,
      // A step adds to the count of tokens, but may leave the time as it is.
      version: JSON.stringify([updated, tokens, revert]),
    }))
