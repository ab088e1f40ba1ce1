import { readFileSync, statSync } from "node:fs"
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js"

export const MEGABYTE = 1024 * 1024
export const MAX_BYTES = MEGABYTE

/**
 * A file in UTF-8, or in the encoding that its byte-order mark names, with \n line ends. Throws the reason it cannot
 * be read.
 */
export function readText(path: string, maxBytes = MAX_BYTES): string {
  const stats = statSync(path)
  // Opening a FIFO would block the host.
  if (!stats.isFile()) throw new Error("it is not a regular file")
  if (stats.size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes / MEGABYTE} MB`)
  return legacyHookDecode(readFileSync(path)).replace(/\r\n?/g, "\n")
}

/** Empty for a file that cannot be read. */
export function tryRead(path: string): string {
  try {
    return readText(path)
  } catch {
    return ""
  }
}
