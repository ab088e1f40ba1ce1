import type { EstimatedTokens } from "../conversation/tokens.ts"
import type { Entry, NewBlock, Stub } from "../ledger/entries.ts"

/** A batch that has yet to happen. */
export interface Plan {
  blocks: NewBlock[]
  stubs: Stub[]
  /** How much smaller the view would be. */
  freed: EstimatedTokens
}

export const emptyPlan = (): Plan => ({ blocks: [], stubs: [], freed: 0 })

export const isEmpty = ({ blocks, stubs }: Plan): boolean => blocks.length + stubs.length === 0

export function addTo(plan: Plan, more: Plan): void {
  plan.blocks.push(...more.blocks)
  plan.stubs.push(...more.stubs)
  plan.freed += more.freed
}

export const batchEntry = (
  { blocks, stubs }: Plan,
  cause: string,
  time: number,
): Extract<Entry, { type: "batch" }> => ({
  type: "batch",
  cause,
  blocks: blocks.map((block) => ({ ...block, time })),
  stubs: stubs.map((stub) => ({ ...stub, time })),
})
