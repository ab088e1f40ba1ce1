import pTimeout from "p-timeout"
import type { Config } from "../config/schema.ts"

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

/** Timers overflow at 2^31 ms, and then fire at once. */
const LONGEST_WAIT_MS = 2 ** 31 - 1

/** Waits for a call to the summariser, and stops it if it fails, takes too long or has lost its point. */
export async function withinPatience<Reply>(
  { summarizer }: Config,
  call: (signal: AbortSignal) => Promise<Reply>,
  turn: AbortSignal,
): Promise<Reply> {
  const stop = new AbortController()
  try {
    return await withTimeout(Math.min(LONGEST_WAIT_MS, summarizer.timeoutSeconds * 1000), call(stop.signal), turn)
  } catch (error) {
    stop.abort()
    throw error
  }
}
