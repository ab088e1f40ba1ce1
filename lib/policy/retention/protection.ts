import type { Config } from "../../config/schema.ts"
import { callPaths, instructionsIn, isTodoList, toolAliases } from "../../conversation/calls.ts"
import type { Call, Conversation, Message } from "../../conversation/message.ts"
import { matchesName, matchesPath } from "../../text/wildcard.ts"

export const isListed = (patterns: readonly string[], { tool }: Call): boolean =>
  patterns.some((pattern) => toolAliases(tool).some((name) => matchesName(pattern, name)))

export const touchesProtectedFile = ({ protectedFilePatterns: patterns }: Config, call: Call): boolean =>
  patterns.length > 0 && callPaths(call).some((path) => patterns.some((pattern) => matchesPath(pattern, path)))

/** The one test of what must stay. `compress`, every batch and the floor all use it. */
export interface Protection {
  /** The call stays, with its result. */
  call(call: Call): boolean
  /** The message stays, though its other results may become stubs. */
  message(message: Message): boolean
}

export function createProtection(conversation: Conversation, config: Config): Protection {
  const isList = (call: Call): boolean => isTodoList(call) && !call.failed
  const latestList = conversation.findLast(({ calls }) => calls.some(isList))?.calls.findLast(isList)
  const call = (call: Call): boolean => {
    if (call.failed) return false
    if (isTodoList(call)) return call === latestList
    return isListed(config.compress.protectedTools, call) || touchesProtectedFile(config, call)
  }
  const message = ({ role, checkpoint, skill, calls }: Message): boolean =>
    checkpoint ||
    skill ||
    (role === "user" && config.compress.protectUserMessages) ||
    calls.some((one) => call(one) || instructionsIn(one) !== undefined)
  return { call, message }
}

/** For when protected content alone would fill the window, and the host's compaction would destroy it anyway. */
export const NO_PROTECTION: Protection = { call: () => false, message: ({ checkpoint }) => checkpoint }
