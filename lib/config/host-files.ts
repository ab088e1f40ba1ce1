// opencode's own config files. opencode 2 gives a plugin no way to ask what they say, and a report may have no host.

import { join } from "node:path"
import { parse } from "jsonc-parser"
import { foldersDownTo, globalFolder, type Surroundings, tryStat } from "./places.ts"
import { tryRead } from "./read.ts"

export interface HostFile {
  /** Its path, or the variable that holds it. */
  name: string
  value: unknown
}

const filesIn = (folder: string): string[] => [join(folder, "opencode.json"), join(folder, "opencode.jsonc")]

const userFolder = (surroundings: Surroundings): string =>
  (surroundings.env ?? process.env).OPENCODE_CONFIG_DIR || globalFolder(surroundings)

/** The one for all of the user's projects, which may not exist yet. */
export const userHostFile = (surroundings: Surroundings): string =>
  filesIn(userFolder(surroundings)).findLast(tryStat) ?? join(userFolder(surroundings), "opencode.json")

/** In the host's own order: a later one wins. The host reports their faults. */
export function readHostFiles(surroundings: Surroundings, host: 1 | 2): HostFile[] {
  const { directory, env = process.env } = surroundings
  const project = foldersDownTo(directory)
  const folders = env.OPENCODE_DISABLE_PROJECT_CONFIG
    ? []
    : [...project, ...project.map((folder) => join(folder, ".opencode"))]
  const paths = [
    ...filesIn("/etc/opencode"),
    ...filesIn(host === 1 ? globalFolder(surroundings) : userFolder(surroundings)),
    env.OPENCODE_CONFIG ?? "",
    ...folders.flatMap(filesIn),
    ...(host === 1 && env.OPENCODE_CONFIG_DIR ? filesIn(env.OPENCODE_CONFIG_DIR) : []),
  ]
  const texts = [
    ...paths.map((name) => ({ name, text: tryRead(name) })),
    { name: "$OPENCODE_CONFIG_CONTENT", text: env.OPENCODE_CONFIG_CONTENT },
  ]
  return texts.flatMap(({ name, text }) => (text ? { name, value: parse(text) as unknown } : []))
}
