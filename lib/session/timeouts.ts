import pTimeout from "p-timeout"

/** The host answers from its own memory or disk, so a longer silence is a hang, and a turn is waiting. */
export const TIMEOUT_MS = { lookup: 3000, history: 15_000, none: Number.POSITIVE_INFINITY }

/** Also rejects as soon as one of the signals fires, whether or not `work` heeds it. */
export function withTimeout<Value>(
  milliseconds: number,
  work: Promise<Value>,
  ...signals: AbortSignal[]
): Promise<Value> {
  // With a signal that has fired already, nothing else would hear of a later rejection.
  work.catch(() => undefined)
  return pTimeout(work, {
    milliseconds,
    message: `no answer within ${milliseconds / 1000} s`,
    signal: AbortSignal.any(signals),
  })
}
