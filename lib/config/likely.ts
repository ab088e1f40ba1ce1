// Where users put a config, rightly or not.
import { homedir } from "node:os"
import { join } from "node:path"
import { isDeepStrictEqual } from "node:util"
import { readLayer } from "./layer.ts"
import { type ConfigSources, NAMES } from "./load.ts"
import { merge } from "./merge.ts"
import { configFolders, foldersDownTo, tryStat } from "./places.ts"
import { tryRead } from "./read.ts"
import { DEFAULTS } from "./schema.ts"

/** Windows' Notepad adds ".txt". */
const LIKELY_NAMES = [...NAMES, "dcp.config.json"].flatMap((name) => [name, `${name}.txt`])

/** The files around here that look meant as a config and change some default, whether or not they are read. */
export function likelyConfigs(sources: ConfigSources): string[] {
  const { directory, projectRoot, home = homedir() } = sources
  const folders = [
    ...configFolders(sources),
    ...[home, ...foldersDownTo(directory)].map((folder) => join(folder, ".opencode")),
    directory,
    projectRoot,
    home,
    join(home, ".config"),
    join(home, ".config", "opencode"),
  ]
  return folders
    .flatMap((folder) => LIKELY_NAMES.map((name) => join(folder, name)))
    .filter((path) => tryStat(path) && !isDeepStrictEqual(merge(readLayer(tryRead(path)).assignments), DEFAULTS))
}
