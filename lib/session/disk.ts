// The disk is read only to check a record. Nothing from it is sent.

import { readFileSync } from "node:fs"
import { tryStat } from "../config/places.ts"
import { MEGABYTE } from "../config/read.ts"

const LARGEST_FILE = 2 * MEGABYTE

/** Undefined unless it is a regular file that can be read, and small enough to have a record. */
export function readWorkFile(path: string): string | undefined {
  const stats = tryStat(path)
  try {
    return stats?.isFile() && stats.size <= LARGEST_FILE ? readFileSync(path, "utf8") : undefined
  } catch {
    return undefined
  }
}
