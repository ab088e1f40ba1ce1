// The disk is read only to check what the view says of a file. Nothing from it is sent.
import { readFileSync, statSync } from "node:fs"

const LARGEST_FILE = 2_000_000

/** Null if there is no such file, and undefined if it cannot be read or is too large to check. */
export function readWorkFile(path: string): string | null | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return null
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(path, "utf8") : undefined
  } catch {
    return undefined
  }
}
