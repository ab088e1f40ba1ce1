// What goes out when a stage has thrown. It runs none of them, so that the same fault cannot stop it too.

import type { Conversation } from "../conversation/message.ts"
import { blocksOver, type Ledger } from "../ledger/ledger.ts"
import { summaryItem } from "./inject.ts"
import { show, wholeView } from "./prune.ts"
import type { Rendering } from "./render.ts"
import { type Exists, existsIn, isUndone } from "./sync.ts"
import { asIs, type Item, type View } from "./view.ts"

export function fallback(conversation: Conversation, ledger: Ledger, lastGood?: Rendering, exists?: Exists): View {
  if (ledger.decisions.whole) return wholeView(conversation, ledger)
  const continues =
    lastGood?.ledger.decisions === ledger.decisions &&
    lastGood.conversation.every((message, index) => conversation[index]?.key === message.key)
  if (!continues) return bareView(conversation, ledger, exists)
  return [...lastGood.view, ...conversation.slice(lastGood.conversation.length).map(asIs)]
}

/** For when the last good view predates a decision and would leak: each covered message yields to its newest block. */
function bareView(conversation: Conversation, ledger: Ledger, exists = existsIn(conversation)): View {
  const summarised = new Set<number>()
  return conversation.flatMap((message): Item[] => {
    const block = blocksOver(ledger, message)
      .map((id) => ledger.decisions.blocks.get(id))
      .findLast((block) => block && !block.restored && !isUndone(block, ledger, exists))
    if (ledger.decisions.pins.has(message.key)) return [show(message, ledger, { stubs: false, exists })]
    if (!block) return [show(message, ledger, { stubs: true, exists })]
    if (summarised.has(block.id)) return []
    summarised.add(block.id)
    return [summaryItem(block, message)]
  })
}
