// The calls that hold the latest content of the files that the user has pinned.

import { fileChanges, filesShown, isShownAgain, linesRead } from "../../conversation/call.ts"
import { type LineRange, spans, WHOLE_FILE } from "../../conversation/lines.ts"
import type { Place } from "../../conversation/passages.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { matchesPath } from "../../text/wildcard.ts"
import { historyOf, type Snapshot } from "../snapshot.ts"

/** By the path of each file that matches: its last whole copy, and what was read or changed of it since. */
export function latestContent(snapshot: Snapshot, patterns: Iterable<string>): Map<string, Required<Place>[]> {
  const { workspace } = snapshot
  const wanted = [...patterns]
  const latest = new Map<string, Required<Place>[]>()
  for (const message of wanted.length ? historyOf(snapshot) : []) {
    for (const call of message.calls) {
      const changes = fileChanges(call)

      const copied = [
        ...changes.flatMap(({ kind, path }) => (kind === "write" ? path : [])),
        ...(spans(linesRead(call) ?? NO_LINES, WHOLE_FILE) ? call.paths : []),
      ].map((path) => resolvePath(workspace, path))
      for (const name of call.hostOwned ? [] : new Set([...changes.map(({ path }) => path), ...filesShown(call)])) {
        const path = resolvePath(workspace, name)
        if (!wanted.some((pattern) => matchesPath(pattern, path, workspace.root))) continue
        const earlier = copied.includes(path) ? [] : (latest.get(path) ?? [])
        latest.set(path, [...earlier.filter((one) => !isShownAgain(one.call, call)), { message, call }])
      }
    }
  }
  return latest
}

const NO_LINES: LineRange = { from: 0, to: 0 }

export const pinnedPlaces = (snapshot: Snapshot): Place[] =>
  [...latestContent(snapshot, snapshot.ledger.pinnedFiles).values()].flat()

/** The messages that came back for a pinned file, and are no longer needed for one. */
export function stalePins(snapshot: Snapshot): string[] {
  const needed = new Set(pinnedPlaces(snapshot).map(({ message }) => message.key))
  return [...snapshot.ledger.pinsForFiles].filter((key) => !needed.has(key))
}
