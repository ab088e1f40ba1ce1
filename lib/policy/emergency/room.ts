import { BYTES_PER_TOKEN } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { createProtection } from "../retention/protection.ts"
import type { Snapshot } from "../snapshot.ts"
import { newestTokens, smallestRequest } from "./escalation.ts"

/** A page takes at most this share of the room, so that the model can hold it beside the one before. */
const PAGE_SHARE = 1 / 3
const SMALLEST_PAGE_BYTES = 1024

/** How large a page of a recall may be without becoming too large for the context itself. */
export function recallPageBytes(snapshot: Snapshot): number {
  const { limits, calibration } = snapshot
  const fixed = smallestRequest(snapshot, createProtection(snapshot)) - newestTokens(snapshot)
  const bytes = toEstimatedTokens(calibration, (limits.hardLimit - fixed) * PAGE_SHARE) * BYTES_PER_TOKEN
  // A power of two, so that the same room gives the same pages after a restart.
  return 2 ** Math.floor(Math.log2(Math.max(SMALLEST_PAGE_BYTES, bytes)))
}
