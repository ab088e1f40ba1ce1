import { existsSync, readFileSync } from "node:fs"
import type { Entry } from "./entries.ts"
import { fold } from "./fold.ts"
import { emptyLedger, type Ledger } from "./ledger.ts"
import { decode } from "./lines.ts"

const NAMING = new Set<Entry["type"]>(["refs", "ids", "fork", "batch", "undo", "note"])
/** Most of a journal, and dear to check. */
const REQUEST_LINES = /^\{"v":\d+,"at":\d+,"type":"request",.*$/gm

/** A ledger that knows only what each ref and block stands for, which is far quicker to read than the whole. */
export function readRefsOnly(journalPath: string): Ledger {
  const lines = existsSync(journalPath) ? decode(readFileSync(journalPath, "utf8").replace(REQUEST_LINES, "")) : []
  return fold(
    emptyLedger(),
    lines.flatMap((line) => (line.kind === "entry" && NAMING.has(line.entry.type) ? line.entry : [])),
  )
}
