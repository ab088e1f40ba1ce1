// Finds the sessions that a report is about.
import { readdirSync } from "node:fs"
import { basename, join, resolve } from "node:path"
import { tryStat } from "../config/places.ts"
import type { Model } from "../cost/model.ts"
import type { ReportOptions } from "./options.ts"
import type { Recording } from "./recording.ts"

export interface SessionFilter {
  allProjects: boolean
  /** The earliest time of last use. */
  since: number
}

/** What the report asks of opencode. It only reads. */
export interface Library {
  /** Session ids, newest first, subagents included. */
  list(filter: SessionFilter): Promise<string[]>
  load(sessionID: string): Promise<Recording>
  model(name: string): Promise<Model>
}

export interface Origins {
  library: Library
  /** What relative paths start from. */
  directory: string
  /** Throws the reason that the file cannot be read. */
  readFile(path: string): Recording
}

/** A session that is read only when its turn comes, so that one is in memory at a time. */
export interface Source {
  kind: "stored" | "file"
  /** Its id, or its path as the user gave it. */
  name: string
  load(): Promise<Recording>
}

const DAY_MS = 86_400_000
const SESSION_ID = /^ses_[\w-]+$/

export async function findSources({ targets, allProjects, days }: ReportOptions, origins: Origins): Promise<Source[]> {
  const { library, directory, readFile } = origins
  const stored = (id: string): Source => ({ kind: "stored", name: id, load: () => library.load(id) })
  const file = (name: string): Source => ({
    kind: "file",
    name,
    async load() {
      const recording = readFile(resolve(directory, name))
      return { ...recording, title: recording.title || basename(name) }
    },
  })

  function expand(target: string): Source[] {
    const path = resolve(directory, target)
    const found = tryStat(path)
    if (!found?.isDirectory()) return [!found && SESSION_ID.test(target) ? stored(target) : file(target)]
    const names = readdirSync(path).filter((name) => /\.json$/i.test(name))
    if (!names.length)
      return [{ ...file(target), load: () => Promise.reject(new Error("the folder has no .json file")) }]
    return names.sort().map((name) => file(join(target, name)))
  }

  if (!targets.length) {
    const since = days === undefined ? 0 : Math.max(0, Math.round(Date.now() - days * DAY_MS))
    return (await library.list({ allProjects, since })).map(stored)
  }
  return [...new Map(targets.flatMap(expand).map((source) => [resolve(directory, source.name), source])).values()]
}
