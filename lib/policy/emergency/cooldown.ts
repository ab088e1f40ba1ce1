import type { Ledger } from "../../ledger/ledger.ts"
import type { Snapshot } from "../snapshot.ts"
import { COOLDOWN } from "../tuning.ts"

/**
 * Why an emergency batch should not run yet, if it should not. While the floor alone is over the limit no batch is
 * considered at all, so growth then counts for nothing.
 */
export function cooldownReason({ ledger, limits }: Snapshot, prunable: number, floor: number): string | undefined {
  const last = ledger.emergencies.at(-1)
  if (!last?.weak) return undefined
  if (floor < last.floor * (1 - COOLDOWN.change) || limits.max > last.limit * (1 + COOLDOWN.change)) return undefined
  if (isStalled(ledger)) return "the last two prunings freed little, and nothing has changed since"
  const due = ledger.requestCount - last.request >= COOLDOWN.requests || prunable >= last.prunable * COOLDOWN.growth
  return due ? undefined : "the last pruning freed little"
}

/** After a failure a model is not asked for a while, twice as long for each failure in a row. */
export function isCoolingDown(
  { emergencies, requestCount }: Ledger,
  outcome: "summarizerFailed" | "chosenModelFailed",
): boolean {
  const tried = emergencies.filter((record) => record[outcome] !== undefined)
  const failures = tried.length - 1 - tried.findLastIndex((record) => !record[outcome])
  const last = tried.at(-1)
  return last !== undefined && failures > 0 && requestCount - last.request < COOLDOWN.requests * 2 ** failures
}

/** Two weak batches in a row: more will run only to keep the window from filling, and none is worth a model call. */
export const isStalled = ({ emergencies }: Ledger): boolean =>
  emergencies.length > 1 && emergencies.slice(-2).every(({ weak }) => weak)
