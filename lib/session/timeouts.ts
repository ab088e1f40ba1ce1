/** Rejects when `signal` fires, whether or not `work` ever heeds it. */
export function abortable<Value>(signal: AbortSignal, work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason)
    if (signal.aborted) stop()
    signal.addEventListener("abort", stop, { once: true })
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop))
  })
}

/** The host answers from its own memory or disk, so a longer silence is a hang, and a turn is waiting. */
export const TIMEOUT_MS = { lookup: 3000, history: 15_000 }

export function withTimeout<Value>(ms: number, work: Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer within ${ms / 1000} s`)), ms)
    work.then(resolve, reject).then(() => clearTimeout(timer))
  })
}
