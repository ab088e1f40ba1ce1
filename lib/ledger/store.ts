import { createHash, randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import * as z from "zod"
import { tryStat } from "../config/places.ts"
import { sum } from "../conversation/tokens.ts"
import { Journal, PRIVATE_FILE, PRIVATE_FOLDER } from "./journal.ts"
import type { Savings } from "./ledger.ts"
import { encode, linesForFork } from "./lines.ts"

const JOURNAL = "journal.jsonl"
const ORIGINALS = "originals"
const OWNERS = "owners"
const SAVINGS = "savings.json"
/** The savings of deleted sessions, one line each, with nothing that names them. */
const PAST_SAVINGS = "past-savings.jsonl"

const savingsSchema = z.object({ tokens: z.number(), usd: z.number() })

const hostDataFolder = (): string => join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode")

/**
 * Written beside its place and renamed, so that a reader finds all of it or none. Not write-file-atomic or atomically:
 * both bring exit and signal handlers, and this process is the host's.
 */
export function writeWhole(path: string, text: string): void {
  fs.mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER })
  const draft = join(dirname(path), `.${randomUUID()}.tmp`)
  try {
    fs.writeFileSync(draft, text, { mode: PRIVATE_FILE, flag: "wx" })
    fs.renameSync(draft, path)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}

interface LateFork {
  forkedAt: number
  /** When the latest compaction that the fork has began. */
  checkpointAt?: number
  hasMessage(key: string): boolean
}

/** The plugin's data folder, with one folder for each session. */
export class Store {
  readonly root: string

  constructor(root = join(hostDataFolder(), "dcp")) {
    this.root = root
  }

  journal(sessionID: string): Journal {
    return new Journal(join(this.#folder(sessionID), JOURNAL))
  }

  originals(sessionID: string): string {
    return join(this.#folder(sessionID), ORIGINALS)
  }

  hasJournal(sessionID: string): boolean {
    return fs.existsSync(join(this.#folder(sessionID), JOURNAL))
  }

  hasOriginals(sessionID: string): boolean {
    return tryStat(this.originals(sessionID))?.isDirectory() ?? false
  }

  /**
   * Gives a fork its own copy of the parent's journal. If the fork is noticed `late`, the parent may have gone on
   * since, and only what it knew at the time is copied. Does nothing the second time.
   */
  inherit(sessionID: string, parent: string, late?: LateFork): void {
    const [source, target] = [this.journal(parent).path, this.journal(sessionID).path]
    if (fs.existsSync(target) || !fs.existsSync(source)) return
    if (this.hasOriginals(parent)) {
      // The files go by their compaction's time. A later one holds text that the fork never had.
      const until = late ? Math.max(late.forkedAt, late.checkpointAt ?? 0) : Number.POSITIVE_INFINITY
      const names = fs.readdirSync(this.originals(parent)).filter((name) => Number.parseInt(name, 10) <= until)
      fs.mkdirSync(this.originals(sessionID), { recursive: true, mode: PRIVATE_FOLDER })
      for (const name of names)
        fs.copyFileSync(join(this.originals(parent), name), join(this.originals(sessionID), name))
    }
    const text = fs.readFileSync(source, "utf8")
    const known = linesForFork(text, late?.forkedAt ?? Number.POSITIVE_INFINITY, late?.hasMessage ?? (() => true))
    writeWhole(target, known + encode({ type: "fork", parent }, Date.now()))
  }

  /**
   * Several opencodes may share this folder, and an import keeps a session's id. So each one marks the sessions that it
   * has, and the last to delete one removes it. Failing only leaves a session unmarked.
   */
  claim(sessionID: string, owner: string): void {
    const mark = this.#mark(sessionID, owner)
    try {
      if (!fs.existsSync(mark)) writeWhole(mark, "")
    } catch {}
  }

  #mark(sessionID: string, owner: string): string {
    return join(this.#folder(sessionID), OWNERS, createHash("sha1").update(owner).digest("hex").slice(0, 16))
  }

  remove(sessionID: string, owner: string, journal = this.journal(sessionID)): void {
    const mark = this.#mark(sessionID, owner)
    fs.rmSync(mark, { force: true })
    if (fs.existsSync(dirname(mark)) && fs.readdirSync(dirname(mark)).length) return
    journal.refresh()
    const { saved, requestCount } = journal.ledger
    fs.rmSync(this.#folder(sessionID), { recursive: true, force: true })
    if (requestCount)
      fs.appendFileSync(join(this.root, PAST_SAVINGS), `${JSON.stringify(saved)}\n`, { mode: PRIVATE_FILE })
  }

  /** Copies the journal's total, so that the all-time figure need not fold every journal. Failing only costs that time. */
  noteSavings(journal: Journal): void {
    try {
      journal.refresh()
      if (journal.entries && !journal.newer)
        writeWhole(join(dirname(journal.path), SAVINGS), JSON.stringify(journal.ledger.saved))
    } catch {}
  }

  savingsBesides(sessionID: string): Savings {
    const sessions = join(this.root, "sessions")
    const folders = fs.existsSync(sessions) ? fs.readdirSync(sessions).map((name) => join(sessions, name)) : []
    const others = folders.filter((folder) => folder !== this.#folder(sessionID))
    const changedAt = (folder: string, name: string): number => tryStat(join(folder, name))?.mtimeMs ?? 0
    for (const folder of others.filter((one) => changedAt(one, JOURNAL) >= changedAt(one, SAVINGS))) {
      this.noteSavings(new Journal(join(folder, JOURNAL)))
    }
    const all = [join(this.root, PAST_SAVINGS), ...others.map((folder) => join(folder, SAVINGS))].flatMap(readSavings)
    return { tokens: sum(all, ({ tokens }) => tokens), usd: sum(all, ({ usd }) => usd) }
  }

  #folder(sessionID: string): string {
    // An imported session's id can be any text, such as "../x", which must not lead out of the folder.
    const name = sessionID.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)
    return join(this.root, "sessions", name || "%")
  }
}

function readSavings(path: string): Savings[] {
  if (!fs.existsSync(path)) return []
  return fs
    .readFileSync(path, "utf8")
    .split("\n")
    .flatMap((line) => {
      try {
        return [savingsSchema.parse(JSON.parse(line))]
      } catch {
        return []
      }
    })
}
