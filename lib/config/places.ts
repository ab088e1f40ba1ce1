import { type Stats, statSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve } from "node:path"

export interface Surroundings {
  /** opencode's working directory. */
  directory: string
  env?: Record<string, string | undefined>
  home?: string
}

/** Undefined for whatever cannot be reached: missing, a broken link, or inside a closed folder. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** From the file system's root. */
export const foldersDownTo = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [...foldersDownTo(dirname(folder)), folder]

const nearestProjectFolder = (directory: string): string | undefined =>
  foldersDownTo(directory)
    .map((folder) => join(folder, ".opencode"))
    .findLast((folder) => tryStat(folder)?.isDirectory())

export const globalFolder = ({ env = process.env, home = homedir() }: Surroundings): string =>
  join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode")

/** opencode's config folders, the most general first. */
export function configFolders(surroundings: Surroundings): string[] {
  const { directory, env = process.env } = surroundings
  const folders = [
    globalFolder(surroundings),
    env.OPENCODE_CONFIG_DIR,
    nearestProjectFolder(resolve(directory)),
  ].flatMap((folder) => (folder ? [resolve(folder)] : []))
  return folders.filter((folder, index) => folders.lastIndexOf(folder) === index)
}
