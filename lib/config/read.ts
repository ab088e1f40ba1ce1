import { isUtf8 } from "node:buffer"
import { readFileSync, statSync } from "node:fs"

export const MEGABYTE = 1024 * 1024
export const MAX_BYTES = MEGABYTE

function detectEncoding(bytes: Uint8Array): string {
  // Without a byte-order mark, UTF-16 shows in the zero half of its first character.
  if (bytes[0] === 0xff || bytes[1] === 0) return "utf-16le"
  if (bytes[0] === 0xfe || bytes[0] === 0) return "utf-16be"
  return isUtf8(bytes) ? "utf-8" : "windows-1252"
}

/**
 * A file that a person saved, without its byte-order mark and with \n line ends. Throws the reason it cannot be read.
 */
export function readText(path: string, maxBytes = MAX_BYTES): string {
  const stats = statSync(path)
  // Opening a FIFO would block the host.
  if (!stats.isFile()) throw new Error("it is not a regular file")
  if (stats.size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes / MEGABYTE} MB`)
  const bytes = readFileSync(path)
  return new TextDecoder(detectEncoding(bytes))
    .decode(bytes)
    .replace(/^\uFEFF+/, "")
    .replace(/\r\n?/g, "\n")
}
