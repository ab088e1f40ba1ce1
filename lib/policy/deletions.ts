// A digest or an extract quotes its messages. Once the user has deleted one of them, it is written again without it.

import type { Conversation, Message } from "../conversation/message.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import type { Entry } from "../ledger/entries.ts"
import { type Block, blocksOver, coveredBy, type Ledger } from "../ledger/ledger.ts"
import { summaryMarkup } from "../pipeline/inject.ts"
import { existsIn, isUndone } from "../pipeline/sync.ts"
import { asIs } from "../pipeline/view.ts"
import { digestLines } from "../summary/digest.ts"
import { shrunkenDigest } from "../summary/shrunken.ts"
import { extract } from "../summary/source.ts"
import { describeWork } from "../summary/work.ts"
import { addUnder, distinct } from "../text/values.ts"
import { briefTitles } from "./briefs/standing.ts"
import type { Snapshot } from "./snapshot.ts"

/** The ids of those that have lost a message since their text was written, and have some left. */
export function thinnedBlocks(history: Conversation, ledger: Ledger): number[] {
  const { blocks, allBlockIds } = ledger.decisions
  const exists = existsIn(history)
  const lost = new Map<number, string[]>()
  for (const [key, ids] of allBlockIds) if (!exists(key)) for (const id of ids) addUnder(lost, id, key)
  return [...lost].flatMap(([id, keys]) => {
    const block = blocks.get(id)
    const isOurs = block?.origin === "digest" || block?.origin === "extract"
    const isThinned = isOurs && keys.length > (block.deleted ?? 0) && !isUndone(block, ledger, exists)
    return isThinned && coveredBy(ledger, id, history).length ? id : []
  })
}

/** `snapshot` is of the whole history. */
export function planRewrite(snapshot: Snapshot, ids: readonly number[]): Entry {
  const { conversation, ledger } = snapshot
  const { blocks, allBlockIds } = ledger.decisions
  const rewritten = ids
    .flatMap((id) => blocks.get(id) ?? [])
    .map((block) => {
      const members = coveredBy(ledger, block.id, conversation)
      const covered = [...allBlockIds.values()].filter((over) => over.includes(block.id)).length
      const topic = block.origin === "digest" ? describeWork(members) : block.topic
      return { id: block.id, topic, summary: textOf(snapshot, block, members), deleted: covered - members.length }
    })
  return { type: "rewrite", blocks: rewritten }
}

function textOf(snapshot: Snapshot, block: Block, members: readonly Message[]): string {
  const { ledger } = snapshot
  if (block.shrunken) return shrunkenDigest(members, snapshot, briefTitles(snapshot), () => false)
  const entries = digestLines(members.map(asIs), ledger)
  if (block.origin === "digest") return entries.join("\n")
  // What a model has written cannot be picked apart, and stays.
  const inner = distinct(members.flatMap((message) => blocksOver(ledger, message))).flatMap(
    (id) => ledger.decisions.blocks.get(id) ?? [],
  )
  const previous = inner
    .filter(({ id, origin }) => id < block.id && origin === "summarizer")
    .slice(-1)
    .map(summaryMarkup)
  return extract({ previous: previous.join(""), entries }, estimateTokens(block.summary))
}
