import type { Conversation } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { check } from "./check.ts"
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
  coverage: Coverage
  /** The view before `check` mended it. */
  items: View
  view: View
}

interface Options {
  exists?: Exists
  stages?: Stages
  /** An earlier rendering of the session, which saves work and changes nothing in the result. */
  previous?: Rendering
}

export function render(conversation: Conversation, ledger: Ledger, options: Options = {}): Rendering {
  const { exists, stages = STAGES, previous } = options
  const coverage = stages.sync(conversation, ledger, exists)
  if (ledger.whole) {
    const view = wholeView(conversation, ledger)
    return { conversation, ledger, coverage, items: view, view }
  }
  // With `exists` the list is only a part of the session, and which stubs are in force no longer follows from it.
  const { kept, rest } = reuse(exists ? undefined : previous, { conversation, ledger, coverage })
  const items = kept.concat(stages.inject(rest, stages.prune(rest, ledger, coverage), ledger, coverage))
  return { conversation, ledger, coverage, items, view: stages.check(conversation, items, coverage) }
}

/**
 * Most requests follow no decision, and only add messages or touch up the last prompt. Then the items before that stand
 * as they were, along with all that has been worked out about them, and only the rest is rendered.
 */
function reuse(
  previous: Rendering | undefined,
  { conversation, ledger, coverage }: Omit<Rendering, "items" | "view">,
): { kept: View; rest: Conversation } {
  const anew = { kept: [], rest: conversation }
  if (!ledger.lastDecision || ledger.lastDecision !== previous?.ledger.lastDecision) return anew
  const before = previous.conversation
  let same = 0
  while (same < before.length && before[same] === conversation[same]) same++
  const redone = before.slice(same)
  const onlyGrew =
    redone.every(({ key }, index) => key === conversation[same + index]?.key) &&
    conversation.slice(before.length).every(({ key }) => !previous.ledger.messages.has(key))
  if (!onlyGrew || [...coverage.states].some(([id, state]) => state !== previous.coverage.states.get(id))) return anew
  const isRedone = existsIn(redone)
  const end = previous.items.findLastIndex(({ message }) => !isRedone(message.key)) + 1
  return { kept: previous.items.slice(0, end), rest: conversation.slice(same) }
}
