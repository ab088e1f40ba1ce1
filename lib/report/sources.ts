// Finds the sessions that a report is about.
import { readdirSync } from "node:fs"
import { join, resolve } from "node:path"
import { tryStat } from "../config/places.ts"
import type { Model } from "../cost/model.ts"
import type { Recording, RowsAt } from "../replay/recording.ts"
import type { ReportOptions } from "./options.ts"

export interface SessionFilter {
  allProjects: boolean
  /** The earliest time of last use. */
  since: number
}

/** What the report asks of opencode. It only reads. */
export interface Library {
  /** Session ids, newest first, subagents included. */
  list(filter: SessionFilter): Promise<string[]>
  load(sessionID: string, rows: RowsAt): Promise<Recording>
  model(name: string): Promise<Model>
}

export interface Origins {
  library: Library
  /** What relative paths start from. */
  directory: string
  /** Throws the reason that the file cannot be read. */
  readFile(path: string, rows: RowsAt): Recording
}

/** A session that is read only when its turn comes, so that one is in memory at a time. */
export interface Source {
  kind: "stored" | "file"
  /** Its id, or its path as the user gave it. */
  name: string
  load(rows: RowsAt): Promise<Recording>
}

const DAY_MS = 86_400_000
const SESSION_ID = /^ses_[\w-]+$/

function jsonFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /\.json$/i.test(name))
  if (!names.length) throw new Error("the folder has no .json file")
  return names.sort()
}

export const storedSource = (library: Library, id: string): Source => ({
  kind: "stored",
  name: id,
  load: (rows) => library.load(id, rows),
})

export async function findSources(
  { targets, allProjects, days }: ReportOptions,
  { library, directory, readFile }: Origins,
): Promise<Source[]> {
  const stored = (id: string): Source => storedSource(library, id)
  const file = (name: string): Source => ({
    kind: "file",
    name,
    load: async (rows) => readFile(resolve(directory, name), rows),
  })

  function expand(target: string): Source[] {
    const path = resolve(directory, target)
    const found = tryStat(path)
    if (!found?.isDirectory()) return [!found && SESSION_ID.test(target) ? stored(target) : file(target)]
    try {
      return jsonFilesIn(path).map((name) => file(join(target, name)))
    } catch (error) {
      return [{ ...file(target), load: () => Promise.reject(error) }]
    }
  }

  if (!targets.length) {
    const since = days === undefined ? 0 : Math.max(0, Math.round(Date.now() - days * DAY_MS))
    return (await library.list({ allProjects, since })).map(stored)
  }
  return [...new Map(targets.flatMap(expand).map((source) => [resolve(directory, source.name), source])).values()]
}
