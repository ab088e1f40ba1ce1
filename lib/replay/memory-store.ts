// The plugin's storage for a replay, which must leave the disk as it is.
import { devNull } from "node:os"
import { join } from "node:path"
import type { Entry } from "../ledger/entries.ts"
import { fold } from "../ledger/fold.ts"
import { Journal } from "../ledger/journal.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { Store } from "../ledger/store.ts"

/** No file can be made below the null device, so not even a method that is not overridden here can write. */
const NOWHERE = join(devNull, "dcp")

type Listener = (entry: Entry, before: Ledger) => void

class MemoryJournal extends Journal {
  readonly #onEntry: Listener

  constructor(onEntry: Listener) {
    super(NOWHERE)
    this.#onEntry = onEntry
  }

  override refresh(): void {}

  override append(entry: Entry): void {
    const before = this.ledger
    this.ledger = fold(before, [entry])
    this.entries++
    this.#onEntry(entry, before)
  }

  override async commit(entry: Entry): Promise<void> {
    this.append(entry)
  }
}

/** Holds one session's journal, and tells `onEntry` of all that is added to it. */
export class MemoryStore extends Store {
  readonly #journal: Journal

  constructor(onEntry: Listener) {
    super(NOWHERE)
    this.#journal = new MemoryJournal(onEntry)
  }

  override journal(): Journal {
    return this.#journal
  }

  override noteSavings(): void {}
}
