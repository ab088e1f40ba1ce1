// The calls that hold the latest content of the files that the user has pinned.

import { type Call, fileChanges, filesShown, is, linesRead } from "../../conversation/call.ts"
import { parseRecords } from "../../conversation/known-lines.ts"
import { type LineRange, spans, WHOLE_FILE } from "../../conversation/lines.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { isShown } from "../../pipeline/view.ts"
import { matchesPath } from "../../text/wildcard.ts"
import type { Snapshot } from "../snapshot.ts"

type Subject = Pick<Snapshot, "conversation" | "view" | "workspace">

/** By the path of each file that matches: its last whole copy, and what was read or changed of it since. */
export function latestContent(
  { conversation, view, workspace }: Subject,
  patterns: Iterable<string>,
): Map<string, Call[]> {
  const wanted = [...patterns]
  const latest = new Map<string, Call[]>()
  if (!wanted.length) return latest
  const stubTexts = new Map(
    view.filter(isShown).flatMap(({ calls }) => calls.map(({ call, output }) => [call, output])),
  )

  for (const call of conversation.flatMap(({ calls }) => calls).filter(({ hostOwned }) => !hostOwned)) {
    const changes = fileChanges(call)
    const copied = [
      ...parseRecords(stubTexts.get(call) ?? "").keys(),
      ...changes.flatMap(({ kind, path }) => (kind === "write" ? path : [])),
      ...(spans(linesRead(call) ?? NO_LINES, WHOLE_FILE) ? call.paths : []),
    ]
    for (const name of new Set([...changes.map(({ path }) => path), ...filesShown(call)])) {
      const path = resolvePath(workspace, name)
      if (!wanted.some((pattern) => matchesPath(pattern, path, workspace.root))) continue
      const earlier = copied.includes(name) ? [] : (latest.get(path) ?? [])
      latest.set(path, [...earlier.filter((one) => !isShownAgain(one, call)), call])
    }
  }
  return latest
}

const NO_LINES: LineRange = { from: 0, to: 0 }

function isShownAgain(earlier: Call, later: Call): boolean {
  const [before, after] = [linesRead(earlier), linesRead(later)]
  if (before && after) return spans(after, before)
  return !is(earlier, "change") && earlier.signature === later.signature
}

export const pinnedCalls = (snapshot: Snapshot): Set<Call> =>
  new Set([...latestContent(snapshot, snapshot.ledger.pinnedFiles).values()].flat())

/** The messages that came back for a pinned file, and are no longer needed for one. */
export function stalePins(snapshot: Snapshot): string[] {
  const { conversation, ledger } = snapshot
  const calls = pinnedCalls(snapshot)
  return conversation
    .filter((message) => ledger.pinsForFiles.has(message.key) && !message.calls.some((call) => calls.has(call)))
    .map(({ key }) => key)
}
