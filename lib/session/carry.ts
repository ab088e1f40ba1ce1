// Keeps the copies in step with the list of what is carried, whatever has changed the view.

import type { Disk } from "../policy/carried/amendments.ts"
import { areCopiesDue, filesToCheck, planCopies } from "../policy/carried/copies.ts"
import { historyOf, type Snapshot } from "../policy/snapshot.ts"
import { assignRefs } from "./history.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

export const checkFiles = ({ readFile }: Runtime, snapshot: Snapshot): Disk =>
  new Map(filesToCheck(snapshot).map((path) => [path, readFile(path)]))

export function renewCopies(runtime: Runtime, session: Session, snapshot: Snapshot): void {
  if (snapshot.off || !areCopiesDue(snapshot, runtime.now())) return
  // What a compaction took before the plugin came has no refs yet.
  assignRefs(session, historyOf(snapshot))
  const named = { ...snapshot, ledger: session.ledger }
  const entry = planCopies(named, checkFiles(runtime, named), runtime.now())
  session.journal.append(entry)
  if (entry.copies.length) runtime.log(session.id, "copies", { count: entry.copies.length })
}
