import { changesFiles, pathsOf, RECALL } from "../conversation/calls.ts"
import { type Call, isStep } from "../conversation/message.ts"
import type { Scene } from "./scene.ts"

/** A file left alone for this many steps is taken as finished. */
const RECENT_STEPS = 15

/** The calls that the model is likely to need again soon. */
export function workingSet({ conversation }: Scene): Set<Call> {
  const calls = conversation.filter(isStep).flatMap((step) => step.calls)
  const recent = conversation
    .filter(isStep)
    .slice(-RECENT_STEPS)
    .flatMap((step) => step.calls)
  const edited = new Set(recent.filter(({ tool }) => changesFiles(tool)).flatMap(pathsOf))
  const reads = calls.filter((call) => call.tool === "read" && pathsOf(call).some((path) => edited.has(path)))
  return new Set([...reads, ...recent.filter(({ tool }) => tool === RECALL)])
}
