// What the user's settings protect.

import { type Call, is } from "../../conversation/call.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { isShown } from "../../pipeline/view.ts"
import { matchesName, matchesPath } from "../../text/wildcard.ts"
import type { Snapshot } from "../snapshot.ts"

export const isListed = (patterns: readonly string[], { aliases }: Call): boolean =>
  patterns.some((pattern) => aliases.some((name) => matchesName(pattern, name)))

/** Of several to-do lists only the latest counts, and of identical copies of anything else, one. */
export function protectedCalls({ view, config, workspace }: Snapshot): Set<Call> {
  const isProtectedPath = (path: string): boolean =>
    config.protectedFilePatterns.some((pattern) => matchesPath(pattern, resolvePath(workspace, path), workspace.root))
  const isProtected = (call: Call): boolean =>
    is(call, "todo") || isListed(config.compress.protectedTools, call) || call.paths.some(isProtectedPath)
  const { enabled, protectedTools } = config.strategies.deduplication
  const countsOnce = (call: Call): boolean =>
    enabled && !is(call, "change") && !call.media.length && !isListed(protectedTools, call)

  const latest = new Map<string | Call, Call>()
  for (const { call, output } of view.filter(isShown).flatMap(({ calls }) => calls)) {
    if (call.failed || output !== undefined || !isProtected(call)) continue
    latest.set(is(call, "todo") ? "to-do list" : countsOnce(call) ? call.label + call.output : call, call)
  }
  return new Set(latest.values())
}
