import type { Message } from "../conversation/message.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import { placeRef } from "../ledger/places.ts"
import { existsIn } from "../pipeline/sync.ts"
import { type LastingLine, lastingLines } from "../summary/lasting.ts"
import { plural } from "../text/format.ts"
import { addUnder } from "../text/values.ts"
import { briefTitles } from "./briefs/budget.ts"
import { timelineOf } from "./retention/timeline.ts"
import { historyOf, type Snapshot } from "./snapshot.ts"
import { LASTING_LINES } from "./tuning.ts"

const KINDS: readonly LastingLine["kind"][] = ["handle", "certain", "possible"]

/** The lines that go with a summary of these messages. If they are too many, the last line says how many are left out. */
export function lastingWithinBudget(
  snapshot: Snapshot,
  messages: readonly Message[],
  titles = briefTitles(snapshot),
): string[] {
  const { ledger, limits, calibration } = snapshot
  const timeline = timelineOf(historyOf(snapshot))
  const isGone = existsIn(messages)
  const isStillAskedFor = ({ place }: LastingLine): boolean =>
    timeline.at(place.message).requests.some((prompt) => !isGone(prompt.key) || prompt === timeline.instruction)
  const lines = lastingLines(messages, titles).filter((line) => line.kind !== "possible" || isStillAskedFor(line))

  // One post among a hundred runs of a script is the line to keep.
  const program = ({ place }: LastingLine): string => place.call?.title.replace(/\d+/g, "").split(" ", 3).join() ?? ""
  const alike = new Map<string, LastingLine[]>()
  for (const line of lines) addUnder(alike, program(line), line)
  const commonness = (line: LastingLine): number =>
    line.kind === "possible" ? (alike.get(program(line))?.length ?? 0) : 0
  const worth = lines
    .map((line) => ({ line, order: KINDS.indexOf(line.kind) + commonness(line) }))
    .reverse()
    .sort((a, b) => a.order - b.order)

  let room = toEstimatedTokens(calibration, Math.min(LASTING_LINES.mostTokens, limits.max * LASTING_LINES.shareOfLimit))
  const kept = new Set<LastingLine>()
  for (const { line } of worth) {
    room -= estimateTokens(line.text) + 1
    if (room >= 0) kept.add(line)
  }
  const left = lines.length - kept.size
  const rest = left ? [`(${plural(left, "more such call")}, which dcp_recall finds)`] : []
  return [...lines.flatMap((line) => (kept.has(line) ? `${placeRef(ledger, line.place)} ${line.text}` : [])), ...rest]
}
