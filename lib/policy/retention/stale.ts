import type { Config } from "../../config/schema.ts"
import { callPaths, callSignature, changesFiles } from "../../conversation/calls.ts"
import { type LineRange, linesRead, spans, WHOLE_FILE } from "../../conversation/files.ts"
import { type Call, isStep } from "../../conversation/message.ts"
import { isShown, type View } from "../../pipeline/view.ts"
import { isListed } from "./protection.ts"

export type Staleness = "duplicate" | "superseded" | "written" | "failed" | "media" | "large"

/** What the calls after a given one have put in view. */
interface Later {
  steps: number
  signatures: Set<string>
  reads: Map<string, LineRange[]>
}

/** The calls in view that a stub strategy would take, each with its reason. */
export function staleCalls(view: View, { strategies }: Config): Map<Call, Staleness> {
  const stale = new Map<Call, Staleness>()
  const later: Later = { steps: 0, signatures: new Set(), reads: new Map() }
  for (const { message, calls } of view.filter(isShown).reverse()) {
    for (const { call, output } of calls.toReversed()) {
      // A stub shows nothing, so it supersedes nothing.
      if (output !== undefined) continue
      const signature = changesFiles(call.tool) ? undefined : callSignature(call)
      const reason = staleness(call, signature, later, strategies)
      if (reason) stale.set(call, reason)
      if (!call.failed) remember(call, signature, later)
    }
    if (isStep(message)) later.steps++
  }
  return stale
}

function staleness(
  call: Call,
  signature: string | undefined,
  later: Later,
  on: Config["strategies"],
): Staleness | undefined {
  if (call.failed) {
    const { enabled, turns, protectedTools } = on.purgeErrors
    return enabled && later.steps >= turns && !isListed(protectedTools, call) ? "failed" : undefined
  }
  if (signature && later.signatures.has(signature)) {
    if (isListed(on.deduplication.protectedTools, call)) return undefined
    if (on.deduplication.enabled) return "duplicate"
  }
  const readAgain = (wanted: LineRange): boolean =>
    later.reads.get(callPaths(call)[0] ?? "")?.some((lines) => spans(lines, wanted)) ?? false
  if (on.supersedeReads.enabled && call.tool === "read" && readAgain(linesRead(call))) return "superseded"
  if (on.supersedeWrites.enabled && call.tool === "write" && readAgain(WHOLE_FILE)) return "written"
  if (on.oldImages.enabled && call.media.length) return "media"
  return on.largeOutputs.enabled && call.outputTokens >= on.largeOutputs.tokens ? "large" : undefined
}

function remember(call: Call, signature: string | undefined, later: Later): void {
  if (signature) later.signatures.add(signature)
  const [path] = call.tool === "read" ? callPaths(call) : []
  if (path) later.reads.set(path, [...(later.reads.get(path) ?? []), linesRead(call)])
}
