// One current copy of a file, its record, in place of the reads and edits that it was built from.

import { type Call, excerptOf, fileChanges, instructionsIn, is } from "../../conversation/call.ts"
import {
  formatRecord,
  type KnownLines,
  NOTHING_KNOWN,
  parseRecords,
  withChanges,
  withLines,
} from "../../conversation/known-lines.ts"
import { mayBeSameFile, resolvePath } from "../../conversation/paths.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import { type CallView, callTokens } from "../../pipeline/view.ts"
import type { Snapshot } from "../snapshot.ts"

export interface Records {
  /** What takes the place of a call's result: a file's record goes on the last call that went into it. */
  texts: Map<Call, string>
  /** Calls that say nothing that a record does not. */
  merged: Set<Call>
}

/** Calls on one file that add up exactly. */
interface Run {
  path: string
  known: KnownLines
  calls: CallView[]
  /** It starts from a record that an earlier batch made. */
  resumed: boolean
}

/** `candidates` are the calls in view that a record may replace. */
export function planRecords(snapshot: Snapshot, candidates: readonly CallView[]): Records {
  const { runs, inexact } = findRuns(snapshot, candidates)
  const texts = new Map<Call, string>()
  const merged = new Set<Call>()
  const staying = new Set(inexact)
  for (const { path, known, calls, resumed } of runs) {
    const [first, last] = [calls[0]?.call, calls.at(-1)?.call]
    if (!first || !last) continue
    const record = formatRecord(path, known)
    const made = resumed || (calls.length > 1 && estimateTokens(record) < sum(calls, callTokens))
    for (const { call } of calls) (made ? merged : staying).add(call)
    if (!made) continue
    if (resumed && !texts.has(first)) texts.set(first, keptOutput(first))
    texts.set(last, [texts.get(last) ?? keptOutput(last), record].filter(Boolean).join("\n"))
    staying.add(last)
  }
  // A patch to several files stays unless all of it went into records on later calls.
  for (const call of staying) merged.delete(call)
  for (const call of merged) texts.delete(call)
  return { texts, merged }
}

/** An edit's result may report errors, and a read's may carry a folder's rules. */
const keptOutput = (call: Call): string => (is(call, "change") ? call.output : (instructionsIn(call) ?? ""))

function findRuns(
  { conversation, workspace }: Snapshot,
  candidates: readonly CallView[],
): { runs: Run[]; inexact: Set<Call> } {
  const views = new Map(candidates.map((view) => [view.call, view]))
  const runs: Run[] = []
  const inexact = new Set<Call>()
  const open = new Map<string, Run>()

  function start(path: string, known: KnownLines, view: CallView, resumed: boolean): void {
    const run = { path, known, calls: [view], resumed }
    runs.push(run)
    open.set(resolvePath(workspace, path), run)
  }

  /** Adds the call to the file's run, or starts a new run with it. False if it can do neither. */
  function extend(path: string, view: CallView, update: (known: KnownLines) => KnownLines | undefined): boolean {
    const run = open.get(resolvePath(workspace, path))
    const known = run && update(run.known)
    if (run && known) {
      run.known = known
      run.calls.push(view)
      return true
    }
    const fresh = update(NOTHING_KNOWN)
    if (fresh) start(path, fresh, view, false)
    return fresh !== undefined
  }

  /** After a change that we cannot follow, the file's next record starts from nothing. */
  function close(path: string): void {
    open.delete(resolvePath(workspace, path))
    for (const [key, run] of open) if (mayBeSameFile(run.path, path)) open.delete(key)
  }

  const first = conversation.findIndex(({ calls }) => calls.some((call) => views.has(call)))
  for (const call of first < 0 ? [] : conversation.slice(first).flatMap(({ calls }) => calls)) {
    const view = views.get(call)
    if (!view && !is(call, "change")) continue
    const whole = view && view.output === undefined && view.input === undefined ? view : undefined
    const records = parseRecords(view?.output ?? "")
    const recorded = new Set([...records.keys()].map((path) => resolvePath(workspace, path)))
    const changes = fileChanges(call)
    for (const path of new Set(changes.map(({ path }) => path))) {
      const hunks = changes.filter((change) => change.path === path)
      if (whole && extend(path, whole, (known) => withChanges(known, hunks))) continue
      if (!recorded.has(resolvePath(workspace, path))) inexact.add(call)
      close(path)
    }
    if (view) for (const [path, known] of records) start(path, known, view, true)
    const [path] = call.paths
    const excerpt = whole && excerptOf(call)
    if (path && excerpt) extend(path, whole, (known) => withLines(known, { excerpts: [excerpt], toEnd: excerpt.toEnd }))
  }
  return { runs, inexact }
}
