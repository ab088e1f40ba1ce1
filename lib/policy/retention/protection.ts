import { type Call, holdsUserWords, instructionsIn, is } from "../../conversation/call.ts"
import { type Message, messageProse } from "../../conversation/message.ts"
import { resolvePath } from "../../conversation/paths.ts"
import { isShown } from "../../pipeline/view.ts"
import { memoize } from "../../text/memo.ts"
import { matchesName, matchesPath } from "../../text/wildcard.ts"
import type { Snapshot } from "../snapshot.ts"
import { pinnedCalls } from "./pinned-files.ts"

export const isListed = (patterns: readonly string[], call: Call): boolean =>
  patterns.some((pattern) => call.aliases.some((name) => matchesName(pattern, name)))

export function touchesProtectedFile(
  { config, workspace }: Pick<Snapshot, "config" | "workspace">,
  call: Call,
): boolean {
  return config.protectedFilePatterns.some((pattern) =>
    call.paths.some((path) => matchesPath(pattern, resolvePath(workspace, path), workspace.root)),
  )
}

/** The one test of what must stay. `compress`, every batch and the floor all use it. */
export interface Protection {
  /** The call stays, with its result. */
  call(call: Call): boolean
  /** The message stays, though its other results may become stubs. */
  message(message: Message): boolean
  /** Even what the user has protected or restored may go. */
  waived?: boolean
}

export const createProtection = memoize((snapshot: Snapshot): Protection => {
  const { view, config } = snapshot
  const isProtected = (call: Call): boolean =>
    is(call, "todo") || isListed(config.compress.protectedTools, call) || touchesProtectedFile(snapshot, call)
  /** Of several to-do lists only the latest counts, and of identical copies of anything else, one. */
  function identity(call: Call): string | undefined {
    if (is(call, "todo")) return "to-do list"
    const { enabled, protectedTools } = config.strategies.deduplication
    const countsOnce = enabled && !is(call, "change") && !call.media.length && !isListed(protectedTools, call)
    return countsOnce ? call.label + call.output : undefined
  }
  const kept = new Map<string, Call>()
  for (const { call, output } of view.filter(isShown).flatMap(({ calls }) => calls)) {
    if (holdsUserWords(call) && output === undefined) kept.set(String(kept.size), call)
    else if (!call.failed && output === undefined && isProtected(call))
      kept.set(identity(call) ?? String(kept.size), call)
  }
  const calls = new Set([...kept.values(), ...pinnedCalls(snapshot)])
  const call = (one: Call): boolean => calls.has(one)
  const skills = new Map(
    view.filter(isShown).flatMap(({ message }) => (message.skill ? [[messageProse(message), message] as const] : [])),
  )
  const message = (one: Message): boolean =>
    one.checkpoint ||
    one.instructions ||
    (one.skill ? skills.get(messageProse(one)) === one : one.role === "user" && config.compress.protectUserMessages) ||
    one.calls.some((each) => call(each) || instructionsIn(each) !== undefined)
  return { call, message }
})

/** For when protected content alone would fill the window, and the host's compaction would destroy it anyway. */
export const NO_PROTECTION: Protection = { call: () => false, message: ({ checkpoint }) => checkpoint, waived: true }

/** `protection`, and these calls too. */
export const alsoProtecting = (protection: Protection, isKept: (call: Call) => boolean): Protection => ({
  ...protection,
  call: (call) => protection.call(call) || isKept(call),
  message: (message) => protection.message(message) || message.calls.some(isKept),
})
