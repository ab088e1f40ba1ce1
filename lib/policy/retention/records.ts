// One current copy of a file, its record, in place of the reads and edits that it was built from.

import { type Call, excerptOf, fileChanges, instructionsIn, is } from "../../conversation/call.ts"
import {
  formatRecord,
  hasRecord,
  type KnownLines,
  NOTHING_KNOWN,
  parseRecords,
  recordHeader,
  withChanges,
  withLines,
} from "../../conversation/known-lines.ts"
import type { Message } from "../../conversation/message.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import { refNumber, stubAt } from "../../ledger/ledger.ts"
import { slotOf } from "../../ledger/places.ts"
import { type CallView, callTokens, isShown, type Shown } from "../../pipeline/view.ts"
import { distinct } from "../../text/values.ts"
import { sourceOf } from "../copies.ts"
import type { Snapshot } from "../snapshot.ts"
import { takesStubs } from "../stubs.ts"
import { assess } from "./assess.ts"
import { either, only, type Reach, upTo } from "./levels.ts"
import { type Claim, isProved } from "./proof.ts"

export interface Records {
  /** What takes the place of a call's result: a file's record goes on the last call that went into it. */
  texts: Map<Call, string>
  /** Calls that say nothing that a record does not. */
  merged: Set<Call>
}

/** A call whose content is in view, and may go into a record. */
interface Source {
  message: Message
  view: CallView
  /** It is shown as it is whatever we decide, as a copy or the tail is. No record can go on it. */
  isFixed: boolean
}

/** Calls on one file that add up exactly, each with what is known of the file after it. */
interface Run {
  path: string
  steps: (Source & Claim)[]
  /** It starts from a record that an earlier batch made. */
  resumed: boolean
}

/** Of the files that stay for the work's sake or by a pin. What else the user has asked for stays exactly as it is. */
const mayMerge = (snapshot: Snapshot, item: Shown, call: Call, reach: Reach): boolean => {
  const need = assess(snapshot).result(call)
  return (
    !call.hostOwned && !reach(need) && takesStubs(snapshot, item) && either(upTo("fetchedBack"), only("pinned"))(need)
  )
}

/** Records go only on calls before the index `tail` in the view. */
export function planRecords(snapshot: Snapshot, tail: number, reach: Reach): Records {
  const { runs, inexact } = findRuns(
    snapshot,
    snapshot.config.strategies.fileRecords.enabled ? sourcesIn(snapshot, tail, reach) : [],
  )
  const texts = new Map<Call, string>()
  const merged = new Set<Call>()
  const staying = new Set(inexact)
  for (const { path, steps, resumed } of runs) {
    const sources = steps.slice(0, steps.findLastIndex(({ isFixed }) => !isFixed) + 1)
    const [first, last, latest] = [sources[0], sources.at(-1), steps.at(-1)]
    if (!first || !last || !latest) continue
    const record = formatRecord(path, last.known)
    const isWorthIt =
      sources.length > 1 && (resumed || estimateTokens(record) < sum(sources, ({ view }) => callTokens(view)))
    const isKept = resumed && sources.length === 1
    const made = isKept || (isWorthIt && isProved(snapshot, resolvePath(snapshot.workspace, path), last, latest))
    for (const { view } of sources) (made ? merged : staying).add(view.call)
    if (!made) continue
    const { call } = last.view
    if (resumed && !texts.has(first.view.call)) texts.set(first.view.call, keptOutput(first.view.call))
    texts.set(call, [texts.get(call) ?? keptOutput(call), record].filter(Boolean).join("\n"))
    staying.add(call)
  }
  // A patch to several files stays unless all of it went into records on later calls.
  for (const call of staying) merged.delete(call)
  for (const call of merged) texts.delete(call)
  // A call that keeps one of its records as it was must keep them all.
  for (const { steps, resumed, path } of runs) {
    const call = steps[0]?.view.call
    const isCarriedOn = steps.some(({ view }) => texts.get(view.call)?.includes(recordHeader(path)))
    if (call && resumed && !isCarriedOn) texts.delete(call)
  }
  return { texts, merged }
}

function sourcesIn(snapshot: Snapshot, tail: number, reach: Reach): Source[] {
  const { ledger } = snapshot
  const sources = snapshot.view.flatMap((item, index): Source[] => {
    if (isShown(item)) {
      const isFixed = index >= tail || ledger.pinsForFiles.has(item.message.key)
      const views = item.calls.filter(({ call }) => isFixed || mayMerge(snapshot, item, call, reach))
      return views.map((view) => ({ message: item.message, view, isFixed }))
    }
    if (!item.copy?.text || assess(snapshot).copy(item.copy).level !== "pinned") return []
    const place = sourceOf(snapshot, item.copy)
    if (!place?.call) return []
    const output = hasRecord(item.text) ? stubAt(ledger, place.message.key, slotOf(place))?.output : undefined
    return [{ message: place.message, view: { call: place.call, output, trailer: "" }, isFixed: true }]
  })
  return sources.sort((a, b) => (refNumber(ledger, a.message) ?? 0) - (refNumber(ledger, b.message) ?? 0))
}

/** An edit's result may report errors, and a read's may carry a folder's rules. */
const keptOutput = (call: Call): string => (is(call, "change") ? call.output : (instructionsIn(call) ?? ""))

/** Only a guess at what each file holds, since whatever is not among `sources` may have changed it too. */
function findRuns({ workspace }: Snapshot, sources: readonly Source[]): { runs: Run[]; inexact: Set<Call> } {
  const runs: Run[] = []
  const inexact = new Set<Call>()
  const open = new Map<string, Run>()

  function start(path: string, known: KnownLines, source: Source, resumed: boolean): void {
    const run = { path, steps: [{ ...source, known }], resumed }
    runs.push(run)
    open.set(resolvePath(workspace, path), run)
  }

  /** Adds the call to the file's run, or starts a new run with it. False if it can do neither. */
  function extend(path: string, source: Source, update: (known: KnownLines) => KnownLines | undefined): boolean {
    const run = open.get(resolvePath(workspace, path))
    const known = run && update(run.steps.at(-1)?.known ?? NOTHING_KNOWN)
    if (run && known) {
      run.steps.push({ ...source, known })
      return true
    }
    const fresh = update(NOTHING_KNOWN)
    if (fresh) start(path, fresh, source, false)
    else open.delete(resolvePath(workspace, path))
    return fresh !== undefined
  }

  for (const source of sources) {
    const { call, input, output } = source.view
    const isWhole = output === undefined && input === undefined
    const records = parseRecords(output ?? "")
    const recorded = new Set([...records.keys()].map((path) => resolvePath(workspace, path)))
    const changes = fileChanges(call)
    for (const path of distinct(changes.map(({ path }) => path))) {
      const hunks = changes.filter((change) => change.path === path)
      const isFollowed = isWhole
        ? extend(path, source, (known) => withChanges(known, hunks))
        : recorded.has(resolvePath(workspace, path))
      if (!isFollowed) inexact.add(call)
    }
    for (const [path, known] of records) start(path, known, source, true)
    const [path] = call.paths
    const excerpt = isWhole && excerptOf(call)
    if (path && excerpt)
      extend(path, source, (known) => withLines(known, { excerpts: [excerpt], toEnd: excerpt.toEnd }))
  }
  return { runs, inexact }
}
