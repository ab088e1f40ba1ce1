import type { Conversation } from "../conversation/message.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { check } from "./check.ts"
import { inject } from "./inject.ts"
import { prune, wholeView } from "./prune.ts"
import { type Coverage, type Exists, sync } from "./sync.ts"
import type { View } from "./view.ts"

export const STAGES = { sync, prune, inject, check }
export type Stages = typeof STAGES

/** A conversation, its ledger, and what the pipeline makes of the two. */
export interface Rendering {
  conversation: Conversation
  ledger: Ledger
  coverage: Coverage
  view: View
}

export function render(
  conversation: Conversation,
  ledger: Ledger,
  { exists, stages = STAGES }: { exists?: Exists; stages?: Stages } = {},
): Rendering {
  const coverage = stages.sync(conversation, ledger, exists)
  if (ledger.whole) return { conversation, ledger, coverage, view: wholeView(conversation, ledger) }
  const shown = stages.prune(conversation, ledger, coverage)
  const view = stages.check(conversation, stages.inject(conversation, shown, ledger, coverage), coverage)
  return { conversation, ledger, coverage, view }
}
