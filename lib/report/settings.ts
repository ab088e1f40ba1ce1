// The settings that a session would really have: the user's, and those of its own project.
import { dirname, isAbsolute, resolve } from "node:path"
import * as z from "zod"
import { type HostFile, readHostFiles } from "../config/host-files.ts"
import { likelyConfigs } from "../config/likely.ts"
import { type ConfigSources, configPlaces, type LoadedConfig, loadConfig, userConfigFile } from "../config/load.ts"
import { loadOverrides } from "../config/overrides.ts"
import type { Surroundings } from "../config/places.ts"
import { isEnabledAnywhere } from "../config/scopes.ts"
import { NO_WORKSPACE } from "../conversation/paths.ts"
import { packageName } from "../legacy/detect.ts"
import type { Whereabouts } from "../replay/recording.ts"
import type { Setup } from "../replay/scene.ts"
import { distinct } from "../text/values.ts"

export interface Settings extends Setup, LoadedConfig {
  sources: ConfigSources
  hostFiles: HostFile[]
  /** The one of them that gives this plugin its options. */
  optionsFile?: string
}

const OUR_SPEC = /(?<!@tarquinen[/\\])opencode-dcp/
const TURNED_OFF = 'The config sets "enabled" to false. The replay is of the plugin turned on.'

/** An entry with options, as each host writes it. */
const entryWithOptions = z.union([
  z.tuple([z.string(), z.unknown()]).transform(([spec, options]) => ({ spec, options })),
  z
    .object({ package: z.string(), options: z.unknown() })
    .transform(({ package: spec, options }) => ({ spec, options })),
])
const entries = z.array(entryWithOptions.nullable().catch(null)).catch([])
const pluginLists = z.object({ plugin: entries, plugins: entries }).catch({ plugin: [], plugins: [] })

function ourOptions({ name, value }: HostFile): { file: string; options: unknown }[] {
  const isOurs = (spec: string): boolean =>
    OUR_SPEC.test(String(packageName(spec.startsWith(".") ? resolve(dirname(name), spec) : spec) ?? spec))
  const { plugin, plugins } = pluginLists.parse(value)
  return [...plugin, ...plugins].flatMap((entry) =>
    entry && isOurs(entry.spec) ? { file: name, options: entry.options } : [],
  )
}

/** Reads each project's files once, and remembers which were read. */
export class ProjectSettings {
  readonly #user: Surroundings
  readonly #known = new Map<string, Settings>()

  /** `user.directory` is where the report runs. Its config counts only for the sessions that are its own. */
  constructor(user: Surroundings) {
    this.#user = user
  }

  at({ host, ...workspace }: Whereabouts): Settings {
    // A path from another system, such as D:\work, would be taken to lie under the current folder.
    const { directory, root } = isAbsolute(workspace.directory) && isAbsolute(workspace.root) ? workspace : NO_WORKSPACE
    const key = JSON.stringify([directory, root, host])
    const known = this.#known.get(key) ?? readSettings({ ...this.#user, directory }, root, host)
    this.#known.set(key, known)
    return known
  }

  get files(): string[] {
    return distinct([...this.#known.values()].flatMap(filesOf))
  }

  /** Each mistake, each setting with no effect, and each file that looks meant as a config but was not read. */
  get warnings(): string[] {
    const all = [...this.#known.values()]
    if (!all.length) return []
    const seen = all.flatMap(({ sources }) => configPlaces(sources).flat())
    const here = { ...this.#user, projectRoot: this.#user.directory }
    const unread = [here, ...all.map(({ sources }) => sources)]
      .flatMap(likelyConfigs)
      .filter((file) => !seen.includes(file))
    const places = `${userConfigFile(here)}, or .opencode/dcp.jsonc in a session's own project`
    return distinct([
      ...all.flatMap(({ faults, inert }) => [...faults, ...inert]),
      ...unread.map((file) => `${file} is not read for these sessions. Its settings belong in ${places}.`),
    ])
  }
}

export const filesOf = ({ files, hostFiles }: Settings): string[] => [...files, ...hostFiles.map(({ name }) => name)]

function readSettings(surroundings: Surroundings, projectRoot: string, host: 1 | 2): Settings {
  const hostFiles = readHostFiles(surroundings, host)
  const { file: optionsFile, options } = hostFiles.flatMap(ourOptions).at(-1) ?? {}
  const sources = { ...surroundings, projectRoot, options }
  const { config, faults, ...loaded } = loadConfig(sources)
  const isOn = isEnabledAnywhere(config)
  return {
    ...loaded,
    config: isOn ? config : { ...config, enabled: true },
    faults: isOn ? faults : [...faults, TURNED_OFF],
    overrides: config.experimental.customPrompts ? loadOverrides(sources) : undefined,
    sources,
    hostFiles,
    optionsFile,
  }
}
