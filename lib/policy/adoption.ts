import type { Carried } from "../ledger/carried.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { planBlock } from "./blocks.ts"
import { emptyPlan, type Plan } from "./plan.ts"
import type { Snapshot } from "./snapshot.ts"

/** By the ledger's key, the one that every machine gives the message. Carried blocks name their messages by that. */
type PortableKeys = ReadonlyMap<string, string>

/** The blocks that came with a session's compress calls, over those of their messages that the session has. */
export function planAdoption(snapshot: Snapshot, carried: readonly Carried[], portable: PortableKeys): Plan {
  const plan = emptyPlan()
  for (const { call, blocks } of carried) {
    for (const { id, topic, summary, covers } of blocks) {
      const keys = new Set(covers)
      const members = snapshot.conversation.filter(({ key }) => keys.has(portable.get(key) ?? key))
      const [block] = members.length
        ? planBlock(snapshot, [], { id, origin: "model", topic, summary }, members).blocks
        : []
      if (block) plan.blocks.push({ ...block, call })
    }
  }
  return plan
}

/** What the compress call of this name is to carry. */
export function carry(call: string, ledger: Ledger, portable: PortableKeys): Carried {
  const blocks = [...ledger.decisions.blocks.values()].filter((block) => block.call === call)
  const covers = (id: number): string[] =>
    [...ledger.decisions.allBlockIds].flatMap(([key, ids]) => (ids.includes(id) ? (portable.get(key) ?? key) : []))
  return {
    call,
    blocks: blocks.map(({ id, topic, summary }) => ({ id, topic, summary, covers: covers(id) })),
  }
}
