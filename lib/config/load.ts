import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { errorMessage } from "../text/format.ts"
import { type Assignment, MAX_PROBLEMS, readLayer } from "./layer.ts"
import { merge } from "./merge.ts"
import { configFolders, globalFolder, type Surroundings, tryStat } from "./places.ts"
import { readText } from "./read.ts"
import type { Config } from "./schema.ts"

export interface LoadedConfig {
  config: Config
  /** The files read, in order: a later one wins. */
  files: string[]
  /** What each of them sets, and then the plugin's options. */
  layers: { name: string; assignments: Assignment[] }[]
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
  name: string
  complete: boolean
  assignments: Assignment[]
  faults: string[]
  inert: string[]
}

const OWN_NAME = "dcp.config.jsonc"
export const NAMES = [OWN_NAME, "dcp.jsonc", "dcp.json"]
export const OPTIONS = "plugin options"

function readSource(name: string, text: () => string, placeOf: (line: number) => string): SourceResult {
  try {
    const { assignments, problems, inert, complete } = readLayer(text())
    const faults = problems.slice(0, MAX_PROBLEMS).map(({ line, message }) => `${placeOf(line)}: ${message}`)
    if (problems.length > MAX_PROBLEMS) faults.push(`${name}: More mistakes follow these ${MAX_PROBLEMS}.`)
    return { name, assignments, faults, inert, complete }
  } catch (error) {
    return {
      name,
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
  if (result.complete || !earlier?.length) return [{ ...result, inert }]
  const kept = `${file}: It is not complete, so its last good settings still apply. To have none, write {}.`
  return [{ ...result, inert, assignments: earlier, faults: [...result.faults, kept] }]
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

/** The one for all of the user's projects, which may not exist yet. */
export function userConfigFile(surroundings: Surroundings): string {
  const inFolder = (name: string): string => join(globalFolder(surroundings), name)
  return NAMES.map(inFolder).find(tryStat) ?? inFolder("dcp.jsonc")
}

/** The settings to which a later place gives another value. Lists add up, so none of theirs is lost. */
function overridden(layers: LoadedConfig["layers"]): string[] {
  const all = layers.flatMap(({ name, assignments }) =>
    assignments.map(({ path, value }) => ({ name, key: path.join("."), value })),
  )
  const winners = new Map(all.map((one) => [one.key, one]))
  return all.flatMap(({ name, key, value }) => {
    const winner = winners.get(key)
    const isLost = winner && winner.name !== name && !Array.isArray(value) && !isDeepStrictEqual(winner.value, value)
    return isLost ? `${name}: "${key}" is overridden by ${winner.name}` : []
  })
}

/** Never throws and never writes a file. Whatever is valid applies, and each mistake becomes one fault. */
export function loadConfig(sources: ConfigSources, lastGood: LastGood = new Map()): LoadedConfig {
  const results = [
    ...configPlaces(sources).flatMap((paths) => readPlace(paths, lastGood)),
    ...readOptions(sources.options),
  ]
  return {
    config: merge(results.flatMap(({ assignments }) => assignments)),
    files: results.map(({ name }) => name).filter((name) => name !== OPTIONS),
    layers: results,
    faults: results.flatMap(({ faults }) => faults),
    inert: [...new Set(results.flatMap(({ inert }) => inert)), ...overridden(results)],
  }
}
