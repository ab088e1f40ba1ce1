import type { EstimatedTokens } from "../conversation/tokens.ts"
import type { BatchEntry, Copy, EmergencyRecord, NewBlock, Stub } from "../ledger/entries.ts"

/** A batch that has yet to happen. */
export interface Plan {
  blocks: NewBlock[]
  stubs: Stub[]
  /** The copies that leave. */
  dropped?: Copy[]
  /** How much smaller the view would be. */
  freed: EstimatedTokens
}

/** A plan that is to be carried out, and why. */
export interface Batch {
  plan: Plan
  cause: "routine" | "emergency" | "compress" | "sweep" | "plan"
  reason: string
  emergency?: EmergencyRecord
}

export const emptyPlan = (): Plan => ({ blocks: [], stubs: [], freed: 0 })

export const isEmpty = ({ blocks, stubs, dropped = [] }: Plan): boolean =>
  blocks.length + stubs.length + dropped.length === 0

export function addTo(plan: Plan, more: Plan): void {
  plan.blocks.push(...more.blocks)
  plan.stubs.push(...more.stubs)
  if (more.dropped) plan.dropped = [...(plan.dropped ?? []), ...more.dropped]
  plan.freed += more.freed
}

export function combine(plans: readonly Plan[]): Plan {
  const plan = emptyPlan()
  for (const more of plans) addTo(plan, more)
  return plan
}

export const batchEntry = ({ blocks, stubs, dropped }: Plan, cause: string, time: number): BatchEntry => ({
  type: "batch",
  cause,
  blocks: blocks.map(({ shrunken, ...block }) => ({ ...block, brief: shrunken, time })),
  stubs: stubs.map((stub) => ({ ...stub, time })),
  dropped,
})

/** The keys of the messages at which the plan changes the view. */
export const touchedBy = ({ blocks, stubs, dropped = [] }: Plan): string[] => [
  ...blocks.flatMap(({ anchor, covers }) => [anchor, ...covers.slice(0, 1)]),
  ...stubs.map(({ message }) => message),
  ...dropped.map(({ after }) => after),
]
