import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs"
import { join } from "node:path"
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../ledger/journal.ts"

/** Takes refs, sizes and reasons. Never message text, arguments or a provider's error, which may hold secrets. */
export type Log = (sessionID: string, decision: string, details?: Record<string, unknown>) => void

const ROTATE_BYTES = 10 * 2 ** 20

export function debugLog(folder: string): Log {
  const path = join(folder, "debug.log")
  return (session, decision, details) => {
    try {
      mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER })
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > ROTATE_BYTES) renameSync(path, `${path}.old`)
      const line = JSON.stringify({ time: new Date().toISOString(), session, decision, ...details })
      appendFileSync(path, `${line}\n`, { mode: PRIVATE_FILE })
    } catch {
      // A log that cannot be written is no reason to fail a turn.
    }
  }
}
