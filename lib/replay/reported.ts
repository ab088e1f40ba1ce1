// What the provider said of its cache at each recorded step. A replay's cache is hit and lost where the real one was.
import type { Message } from "../conversation/message.ts"
import { writtenShare } from "../cost/cache.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { Counting } from "./counting.ts"
import type { Recording, Step } from "./recording.ts"

export interface ReportedCache {
  model: string
  /** The shares that it still held of the system prompt and tools, and of the conversation that it had been sent. */
  frame: number
  conversation: number
  /** The share of the rest that was written to it. */
  written: number
  /** Since the step before. */
  idleMs: number
  /** Over the whole session, on this model: whether it ever read from its cache, and whether it ever counted a write. */
  everHit: boolean
  everWritten: boolean
}

/** By the key of the step. One is missing where the provider gave no count, or its count says nothing of the cache. */
export type CacheReports = ReadonlyMap<string, ReportedCache>

/** A request that grew by less than this share of what was added to it has been pruned. */
const LEAST_GROWTH = 0.5
const GROWTH_SLACK = 500
export const HOUR_MS = 3_600_000
const SHORT_CACHE_MS = 5 * 60_000

const share = (part: number, whole: number): number => (whole > 0 ? Math.min(1, Math.max(0, part / whole)) : 1)

function modelsWith(steps: readonly Step[], count: "cached" | "written"): Set<string> {
  return new Set(steps.flatMap(({ model, message }) => (message.reply?.[count] ? model : [])))
}

export function cacheReports({ events, ranWithPlugin }: Recording, { calibration }: Counting): CacheReports {
  const steps = events.filter((event) => event.kind === "step")
  const [hit, written] = [modelsWith(steps, "cached"), modelsWith(steps, "written")]
  const reports = new Map<string, ReportedCache>()
  let previous: Message | undefined
  for (const { kind, message } of events) {
    if (kind === "compaction") previous = undefined
    if (kind !== "step") continue
    const [last, { reply, key, time }] = [previous, message]
    previous = message
    if (!reply) continue
    const { model, input, cached = 0 } = reply
    const before = last?.reply?.model === model ? last.reply.input : undefined
    const everHit = hit.has(model)
    if (everHit && last && !last.reply) continue
    // A miss that pruning caused would not have happened in another run.
    const added = toProviderTokens(calibration, last?.tokens ?? 0)
    if (everHit && ranWithPlugin && before && input - before < added * LEAST_GROWTH - GROWTH_SLACK) continue
    const sent = Math.min(before ?? input, input)
    const frame = Math.min(calibration.frame, sent)
    reports.set(key, {
      model,
      frame: cached ? share(cached, frame) : 0,
      conversation: cached ? share(cached - frame, sent - frame) : 0,
      written: writtenShare(reply),
      idleMs: time - (last?.time ?? time),
      everHit,
      everWritten: written.has(model),
    })
  }
  return reports
}

export const reportsOn = (reports: CacheReports, name: string): ReportedCache[] =>
  [...reports.values()].filter(({ model }) => model === name)

export const showsLongCache = (reports: CacheReports, name: string): boolean =>
  reportsOn(reports, name).some(({ idleMs, conversation }) => idleMs > 2 * SHORT_CACHE_MS && conversation > 1 / 2)

/** Where a session was recorded with the short cache, the replay's own decides after each pause that only an hour outlasts. */
export function underHourCache(reports: CacheReports, name: string): CacheReports {
  const isOfShortCache = ({ model, everHit, idleMs }: ReportedCache): boolean =>
    model === name && everHit && idleMs > SHORT_CACHE_MS && idleMs <= HOUR_MS
  return showsLongCache(reports, name) ? reports : new Map([...reports].filter(([, one]) => !isOfShortCache(one)))
}
