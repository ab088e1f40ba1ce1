import type { Message } from "../conversation/message.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import { lastingLines } from "../summary/lasting.ts"
import { briefTitles } from "./briefs/budget.ts"
import type { Snapshot } from "./snapshot.ts"
import { LASTING_LINES } from "./tuning.ts"

/** The lines that go with a summary of these messages. If they are too many, the oldest go, and the last line says so. */
export function lastingWithinBudget(snapshot: Snapshot, messages: readonly Message[]): string[] {
  const { ledger, limits, calibration } = snapshot
  const lines = lastingLines(messages, ledger, briefTitles(snapshot))
  let room = toEstimatedTokens(calibration, Math.min(LASTING_LINES.mostTokens, limits.max * LASTING_LINES.shareOfLimit))
  const kept = new Set(
    lines.toReversed().filter(({ text }) => {
      room -= estimateTokens(text) + 1
      return room >= 0
    }),
  )
  const left = lines.length - kept.size
  return [
    ...lines.flatMap((line) => (kept.has(line) ? line.text : [])),
    ...(left ? [`(${left} more: dcp_recall finds them)`] : []),
  ]
}
