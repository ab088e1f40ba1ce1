import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from "node:fs"
import { open } from "node:fs/promises"
import { dirname } from "node:path"
import { errorMessage } from "../text/format.ts"
import type { Entry } from "./entries.ts"
import { fold } from "./fold.ts"
import { emptyLedger, type Ledger } from "./ledger.ts"
import { decode, encode } from "./lines.ts"

const NEWLINE = 10
export const PRIVATE_FILE = 0o600
export const PRIVATE_FOLDER = 0o700

/** One session's append-only file. The ledger changes only by lines that are in it, so is never ahead of the disk. */
export class Journal {
  readonly path: string
  ledger: Ledger = emptyLedger()
  entries = 0
  damaged = 0
  /** A later release has written to the file. What we understand still applies, and we add nothing. */
  newer = false
  #offset = 0
  /** A crash or a full disk left the last line unfinished, and the next entry must not join it. */
  #torn = false

  constructor(path: string) {
    this.path = path
  }

  /** Takes in what was appended since the last call, by this process or another. */
  refresh(): void {
    this.#takeIn()
  }

  /** If the file has grown by just what we have `written`, that need not be read from it. */
  #takeIn(written?: Buffer): void {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0
    if (size === this.#offset) return
    if (size < this.#offset) {
      Object.assign(this, { ledger: emptyLedger(), entries: 0, damaged: 0, newer: false })
      this.#offset = 0
      this.#torn = false
      if (size === 0) return
    }
    const bytes = written?.length === size - this.#offset ? written : readFrom(this.path, this.#offset, size)
    // Another process may still be writing the last line, so that waits until it is whole, or another follows it.
    const lastLine = bytes.lastIndexOf(NEWLINE) + 1
    const end = decode(bytes.toString("utf8", lastLine))[0]?.kind === "damaged" ? lastLine : bytes.length
    const lines = decode(bytes.toString("utf8", 0, end))
    const entries = lines.flatMap((line) => (line.kind === "entry" ? [line.entry] : []))
    this.ledger = fold(this.ledger, entries)
    this.entries += entries.length
    this.damaged += lines.filter((line) => line.kind === "damaged").length
    this.newer ||= lines.some((line) => line.kind === "newer")
    this.#offset += end
    if (bytes.length) this.#torn = bytes.at(-1) !== NEWLINE
  }

  /** Survives the death of the process. One write, so that two processes never interleave. */
  append(entry: Entry): void {
    this.refresh()
    if (this.newer) throw new Error("the session's journal was written by a newer release of the plugin")
    const line = Buffer.from((this.#torn ? "\n" : "") + encode(entry, Date.now()))
    try {
      if (this.#offset === 0) mkdirSync(dirname(this.path), { recursive: true, mode: PRIVATE_FOLDER })
      appendFileSync(this.path, line, { mode: PRIVATE_FILE })
    } catch (error) {
      throw new Error(`the session's journal cannot be written (${errorMessage(error)})`, { cause: error })
    }
    this.#takeIn(line)
  }

  /** For decisions, which should survive a power cut too. */
  async commit(entry: Entry): Promise<void> {
    this.append(entry)
    // The entry is written and in force; a file system that cannot sync must not make it look refused.
    const file = await open(this.path, "r+").catch(() => undefined)
    await file?.datasync().catch(() => undefined)
    await file?.close()
  }
}

function readFrom(path: string, start: number, end: number): Buffer {
  const file = openSync(path, "r")
  try {
    const bytes = Buffer.allocUnsafe(end - start)
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start))
  } finally {
    closeSync(file)
  }
}
