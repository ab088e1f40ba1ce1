// The plugin's storage for a replay, which must leave the disk as it is.
import { devNull } from "node:os"
import { join } from "node:path"
import type { Entry } from "../ledger/entries.ts"
import { fold } from "../ledger/fold.ts"
import { Journal } from "../ledger/journal.ts"
import { Store } from "../ledger/store.ts"

/** No file can be made below the null device, so not even a method that is not overridden here can write. */
const NOWHERE = join(devNull, "dcp")

class MemoryJournal extends Journal {
  override refresh(): void {}

  override append(entry: Entry): void {
    this.ledger = fold(this.ledger, [entry])
    this.entries++
  }

  override async commit(entry: Entry): Promise<void> {
    this.append(entry)
  }
}

/** Holds one session's journal. */
export class MemoryStore extends Store {
  readonly #journal = new MemoryJournal(NOWHERE)

  constructor() {
    super(NOWHERE)
  }

  override journal(): Journal {
    return this.#journal
  }

  override noteSavings(): void {}
}
