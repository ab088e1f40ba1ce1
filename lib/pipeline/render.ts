import { type Conversation, sharedLength } from "../conversation/message.ts"
import { blocksOver, type Ledger } from "../ledger/ledger.ts"
import { check } from "./check.ts"
import { type Earlier, originalsOf } from "./copies.ts"
import { inject } from "./inject.ts"
import { prune, wholeView } from "./prune.ts"
import { type Coverage, type Exists, existsIn, sync } from "./sync.ts"
import type { View } from "./view.ts"

export const STAGES = { sync, prune, inject, check }
export type Stages = typeof STAGES

/** A conversation, its ledger, and what the pipeline makes of the two. */
export interface Rendering {
  conversation: Conversation
  ledger: Ledger
  /** Unset if opencode has not compacted the session, or has not given us its history. */
  earlier?: Earlier
  coverage: Coverage
  /** The view before `check` mended it. */
  items: View
  view: View
}

interface Options {
  exists?: Exists
  earlier?: Earlier
  stages?: Stages
  /** An earlier rendering of the session, which saves work and changes nothing in the result. */
  previous?: Rendering
}

export function render(conversation: Conversation, ledger: Ledger, options: Options = {}): Rendering {
  const { exists, earlier, stages = STAGES, previous } = options
  // With `exists` the list is only a part of the session, and which stubs are in force no longer follows from it.
  const reused = previous && !exists && previous.earlier === earlier ? reuse(previous, conversation, ledger) : undefined
  const coverage = reused?.coverage ?? stages.sync(conversation, ledger, exists)
  if (ledger.decisions.whole) {
    const view = wholeView(conversation, ledger)
    return { conversation, ledger, earlier, coverage, items: view, view }
  }
  const { kept = [], rest = conversation } = reused ?? {}
  const shown = stages.prune(rest, ledger, coverage)
  const items = [...kept, ...stages.inject(rest, shown, ledger, coverage, originalsOf(conversation, earlier))]
  return { conversation, ledger, earlier, coverage, items, view: stages.check(conversation, items, coverage) }
}

/**
 * Most requests follow no decision, and only add messages or touch up the last prompt. Then the coverage and the items
 * before that stand as they were, and only the rest is rendered.
 */
function reuse(
  previous: Rendering,
  conversation: Conversation,
  ledger: Ledger,
): { coverage: Coverage; kept: View; rest: Conversation } | undefined {
  const { conversation: before, coverage, items } = previous
  if (ledger.decisions !== previous.ledger.decisions) return undefined
  const same = sharedLength(before, conversation)
  const redone = before.slice(same)
  const onlyGrew =
    redone.every(
      (message, index) => message.key === conversation[same + index]?.key && !blocksOver(ledger, message).length,
    ) && conversation.slice(before.length).every(({ key }) => !previous.ledger.messages.has(key))
  if (!onlyGrew || coverage.isProvisional) return undefined
  const isRedone = existsIn(redone)
  const kept = items.slice(0, items.findLastIndex(({ message }) => !isRedone(message.key)) + 1)
  return { coverage: { ...coverage, exists: existsIn(conversation) }, kept, rest: conversation.slice(same) }
}
