import { isCompression } from "../conversation/call.ts"
import { following } from "../conversation/follow.ts"
import { currentTurn, isStep, type Message } from "../conversation/message.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { firstChange } from "../cost/forecast.ts"
import { isShown, type Shown, viewTokens } from "../pipeline/view.ts"
import { describePart, largest, splitIntoParts } from "./breakdown.ts"
import { type Plan, touchedBy } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH } from "./retention/classes.ts"
import { routineTail } from "./retention/tail.ts"
import type { Snapshot } from "./snapshot.ts"
import { NUDGE_NEAR_LIMIT, NUDGES_IGNORED, WORTH_A_NUDGE } from "./tuning.ts"

export interface Nudge {
  kind: "turn-nudge" | "iteration-nudge" | "context-limit-nudge"
  message: Message
  targets: string
}

/** The nudge to put on the newest message, if one is due. All is counted from history, so a restart changes nothing. */
export function dueNudge(snapshot: Snapshot): Nudge | undefined {
  const { conversation, config, limits, requestTokens, calibration } = snapshot
  const message = conversation.at(-1)
  if (!message || message.checkpoint || snapshot.manual || !snapshot.canRecall || requestTokens < limits.min)
    return undefined
  if (message.role === "assistant" && message.calls.every(({ hostOwned }) => hostOwned)) return undefined
  // Over the limit an emergency batch has just found nothing more to take, and the model would do no better.
  if (requestTokens > limits.max || !cadenceAllows(snapshot)) return undefined

  const unprompted = currentTurn(conversation).length - 1
  const midTurn = unprompted >= config.compress.iterationNudgeThreshold ? "iteration-nudge" : undefined
  const kind =
    requestTokens >= limits.max * NUDGE_NEAR_LIMIT ? "context-limit-nudge" : unprompted ? midTurn : "turn-nudge"
  if (!kind) return undefined

  const candidates = compressible(snapshot)
  const tokens = toProviderTokens(calibration, viewTokens(candidates))
  if (tokens < Math.max(WORTH_A_NUDGE.tokens, requestTokens * WORTH_A_NUDGE.shareOfRequest)) return undefined
  const parts = candidates.flatMap((item) => splitIntoParts(snapshot, item))
  // The note stays in view after its targets are compressed, so quoting them would leak their text.
  const named = largest(parts, 3).map((part) => ({
    ...part,
    what: part.category === "tools" ? "tool result" : `${part.category} text`,
  }))
  return { kind, message, targets: named.map(describePart).join("; ") }
}

/** Numbers the requests since the last compaction. */
class RequestCount {
  current = 1
  lastCompression = { request: 0, position: -1 }
  readonly after = new Map<string, { request: number; position: number }>()
  #compactedAt = 0

  add(message: Message): void {
    if (message.checkpoint) this.#compactedAt = message.time
    if (message.time <= this.#compactedAt) return
    if (isStep(message)) this.current++
    const place = { request: this.current, position: this.after.size }
    this.after.set(message.key, place)
    if (message.calls.some(isCompression)) this.lastCompression = place
  }
}

const countRequests = following(() => new RequestCount())

/** Requests are cut into intervals of `nudgeFrequency`, and each but the first may have one nudge. */
function cadenceAllows({ conversation, ledger, config }: Snapshot): boolean {
  const interval = Math.floor(config.compress.nudgeFrequency)
  const { current: request, lastCompression, after } = countRequests(conversation)
  const ignored = [...ledger.decisions.nudges.keys()]
    .flatMap((key) => after.get(key) ?? [])
    .filter(({ position }) => position >= lastCompression.position)
  const last = (ignored.at(-1) ?? lastCompression).request
  const nextInterval = Math.floor(request / interval) > Math.floor(last / interval)
  return ignored.length < NUDGES_IGNORED && nextInterval && request - last >= interval / 2
}

/** A nudge must not invite the model to give up what we would keep for it. */
function compressible(snapshot: Snapshot): Shown[] {
  const { message: ofMessage, result } = assess(snapshot)
  return snapshot.view
    .slice(0, routineTail(snapshot))
    .filter(isShown)
    .filter(({ message }) => REACH.gentle(ofMessage(message)) && message.calls.map(result).every(REACH.routine))
}

/** The nudges from a plan's first change on, which cost nothing to drop. An earlier one names nothing that it takes. */
export function outdatedNudges(snapshot: Snapshot, plan: Plan): string[] {
  const change = firstChange(snapshot, new Set(touchedBy(plan)))
  const later = change < 0 ? [] : snapshot.view.slice(change).filter(isShown)
  return later.map(({ message }) => message.key).filter((key) => snapshot.ledger.decisions.nudges.get(key))
}
