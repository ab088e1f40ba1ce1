import type { Ledger } from "../ledger/ledger.ts"
import type { Scene } from "./scene.ts"

const WAIT_ROUNDS = 10
const WAIT_GROWTH = 1.2
/** A floor or a limit that has moved by this share is a new situation. */
const CHANGE = 0.1

/**
 * Why an emergency pass should not run yet, if it should not. While the floor alone is over the limit no pass is
 * weighed at all, so growth then counts for nothing.
 */
export function waitReason({ ledger, limits }: Scene, prunable: number, floor: number): string | undefined {
  const last = ledger.passes.at(-1)
  if (!last?.weak) return undefined
  if (floor < last.floor * (1 - CHANGE) || limits.max > last.limit * (1 + CHANGE)) return undefined
  if (isStalled(ledger)) return "two passes in a row freed little, and nothing has changed since"
  const due = ledger.rounds - last.round >= WAIT_ROUNDS || prunable >= last.prunable * WAIT_GROWTH
  return due ? undefined : "the last pass freed little"
}

/** After a failure a model rests, twice as long for each failure in a row. */
export function rests({ passes, rounds }: Ledger, outcome: "summarizerFailed" | "chosenModelFailed"): boolean {
  const tried = passes.filter((pass) => pass[outcome] !== undefined)
  const failures = tried.length - 1 - tried.findLastIndex((pass) => !pass[outcome])
  const last = tried.at(-1)
  return last !== undefined && failures > 0 && rounds - last.round < WAIT_ROUNDS * 2 ** failures
}

/** Two weak passes in a row: more will run only to keep the window from filling, and none is worth a model call. */
export const isStalled = ({ passes }: Ledger): boolean =>
  passes.length > 1 && passes.slice(-2).every(({ weak }) => weak)
