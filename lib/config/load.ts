import { join } from "node:path"
import { errorMessage } from "../text/format.ts"
import { type Assignment, MAX_PROBLEMS, readLayer } from "./layer.ts"
import { merge } from "./merge.ts"
import { configFolders, type Surroundings, tryStat } from "./places.ts"
import { readText } from "./read.ts"
import type { Config } from "./schema.ts"

export interface LoadedConfig {
  config: Config
  /** The files read, in order: a later one wins. */
  files: string[]
  /** One message for each mistake, with its place and likely fix. */
  faults: string[]
  /** What is accepted but not used as written, as "key: why". */
  inert: string[]
}

export interface ConfigSources extends Surroundings {
  projectRoot: string
  /** The plugin's options in opencode's own config. */
  options?: unknown
}

/** By file, what it last said when it was whole. */
export type LastGood = Map<string, Assignment[]>

interface SourceResult {
  file?: string
  complete: boolean
  assignments: Assignment[]
  faults: string[]
  inert: string[]
}

const OWN_NAME = "dcp.config.jsonc"
const NAMES = [OWN_NAME, "dcp.jsonc", "dcp.json"]
const OPTIONS = "plugin options"

function readSource(name: string, text: () => string, placeOf: (line: number) => string): SourceResult {
  try {
    const { assignments, problems, inert, complete } = readLayer(text())
    const faults = problems.slice(0, MAX_PROBLEMS).map(({ line, message }) => `${placeOf(line)}: ${message}`)
    if (problems.length > MAX_PROBLEMS) faults.push(`${name}: More mistakes follow these ${MAX_PROBLEMS}.`)
    return { assignments, faults, inert, complete }
  } catch (error) {
    return {
      assignments: [],
      faults: [`${name}: Skipped, because ${errorMessage(error)}.`],
      inert: [],
      complete: false,
    }
  }
}

/** Of the files in one place, the first that exists counts. */
function readPlace(paths: string[], lastGood: LastGood): SourceResult[] {
  const [file, ...shadowed] = paths.filter(tryStat)
  if (!file) return []
  const result = readSource(
    file,
    () => readText(file),
    (line) => `${file}:${line}`,
  )
  const inert = [...result.inert, ...shadowed.map((path) => `${path}: ${file} is read instead`)]
  const earlier = lastGood.get(file)
  if (result.complete) lastGood.set(file, result.assignments)
  if (result.complete || !earlier?.length) return [{ ...result, file, inert }]
  const kept = `${file}: It is not complete, so its last good settings still apply. To have none, write {}.`
  return [{ ...result, file, inert, assignments: earlier, faults: [...result.faults, kept] }]
}

function readOptions(options: unknown): SourceResult[] {
  // A host with no options to give passes undefined or [].
  if (options === undefined || (Array.isArray(options) && !options.length)) return []
  return [
    readSource(
      OPTIONS,
      () => JSON.stringify(options) ?? "",
      () => OPTIONS,
    ),
  ]
}

/** For each place where a config may be, the most general first, the paths that it may have there. */
export function configPlaces({ projectRoot, ...surroundings }: ConfigSources): string[][] {
  const places = configFolders(surroundings).map((folder) => NAMES.map((name) => join(folder, name)))
  const rootFile = join(projectRoot, OWN_NAME)
  return places.flat().includes(rootFile) ? places : [...places, [rootFile]]
}

/** Never throws and never writes a file. Whatever is valid applies, and each mistake becomes one fault. */
export function loadConfig(sources: ConfigSources, lastGood: LastGood = new Map()): LoadedConfig {
  const results = [
    ...configPlaces(sources).flatMap((paths) => readPlace(paths, lastGood)),
    ...readOptions(sources.options),
  ]
  return {
    config: merge(results.flatMap(({ assignments }) => assignments)),
    files: results.flatMap(({ file }) => file ?? []),
    faults: results.flatMap(({ faults }) => faults),
    inert: [...new Set(results.flatMap(({ inert }) => inert))],
  }
}
