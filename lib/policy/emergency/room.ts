import { BYTES_PER_TOKEN } from "../../conversation/tokens.ts"
import { toEstimatedTokens } from "../../cost/calibration.ts"
import { REACH } from "../retention/classes.ts"

import type { Snapshot } from "../snapshot.ts"
import { RECALL_PAGE } from "../tuning.ts"
import { newestTokens, smallestRequest } from "./cut.ts"

/** How large a page of a recall may be without becoming too large for the context itself. */
export function recallPageBytes(snapshot: Snapshot): number {
  const { limits, calibration } = snapshot
  const fixed = smallestRequest(snapshot, REACH.withCarried) - newestTokens(snapshot)
  const bytes = toEstimatedTokens(calibration, (limits.hardLimit - fixed) * RECALL_PAGE.shareOfRoom) * BYTES_PER_TOKEN
  // A power of two, so that the same room gives the same pages after a restart.
  return 2 ** Math.floor(Math.log2(Math.max(RECALL_PAGE.leastBytes, bytes)))
}
