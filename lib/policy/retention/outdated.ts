// Results that a later one in view has made redundant.
import type { Config } from "../../config/schema.ts"
import { type Call, is, linesRead } from "../../conversation/call.ts"
import { type LineRange, spans, WHOLE_FILE } from "../../conversation/lines.ts"
import { isStep } from "../../conversation/message.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { isShown } from "../../pipeline/view.ts"
import type { Snapshot } from "../snapshot.ts"
import { isListed } from "./protected.ts"

export type Outdated = "duplicate" | "rerun" | "superseded" | "written" | "failed"

/** What the calls after a given one have put in view. */
interface Later {
  steps: number
  changes: number
  /** The nearest result of each call, and how many changes to files come after it. */
  results: Map<string, { call: Call; changes: number }>
  reads: Map<string, LineRange[]>
}

export function findOutdated({ view, config, workspace }: Snapshot): Map<Call, Outdated> {
  const outdated = new Map<Call, Outdated>()
  const later: Later = { steps: 0, changes: 0, results: new Map(), reads: new Map() }
  const pathOf = (call: Call): string => resolvePath(workspace, call.paths[0] ?? "")
  for (const { message, calls } of view.filter(isShown).reverse()) {
    for (const { call, output } of calls) {
      const reason = whyOutdated(call, pathOf(call), later, config.strategies)
      // A stub is not the call's own result, so it is not outdated, and outdates no other.
      if (reason && output === undefined) outdated.set(call, reason)
    }
    // A step's calls run at once, so none of them is later than another.
    for (const { call, output } of calls.filter(({ call }) => !call.failed)) {
      if (is(call, "change")) later.changes++
      else if (output === undefined && !call.hostOwned) remember(call, pathOf(call), later)
    }
    if (isStep(message)) later.steps++
  }
  return outdated
}

function whyOutdated(call: Call, path: string, later: Later, on: Config["strategies"]): Outdated | undefined {
  if (call.failed) {
    const { enabled, turns, protectedTools } = on.purgeErrors
    return enabled && later.steps >= turns && !isListed(protectedTools, call) ? "failed" : undefined
  }
  const repeat = is(call, "change") ? undefined : howRepeated(call, later)
  if (repeat) {
    if (isListed(on.deduplication.protectedTools, call)) return undefined
    if (on.deduplication.enabled) return repeat
  }
  const readAgain = (wanted?: LineRange): boolean =>
    wanted !== undefined && (later.reads.get(path)?.some((lines) => spans(lines, wanted)) ?? false)
  if (on.supersedeReads.enabled && readAgain(linesRead(call))) return "superseded"
  return on.supersedeWrites.enabled && is(call, "change") && call.paths.length === 1 && readAgain(WHOLE_FILE)
    ? "written"
    : undefined
}

/**
 * The same call need not return the same or newer content: a poll returns only what is new. So the later result must
 * hold the earlier one, or be a search or a command that was run again after an edit and has about as much to say.
 * What that first run found is not in the second, so its finding stays.
 */
function howRepeated(call: Call, later: Later): "duplicate" | "rerun" | undefined {
  const repeat = later.results.get(call.signature)
  if (!repeat) return undefined
  const { output, media } = repeat.call
  if (call.media.some(({ url }, index) => url !== media[index]?.url)) return undefined
  if (output.includes(call.output)) return "duplicate"
  const editedBetween = later.changes > repeat.changes
  return editedBetween && is(call, "search", "shell") && output.length >= call.output.length / 2 ? "rerun" : undefined
}

function remember(call: Call, path: string, later: Later): void {
  later.results.set(call.signature, { call, changes: later.changes })
  const lines = linesRead(call)
  if (lines) later.reads.set(path, [...(later.reads.get(path) ?? []), lines])
}
