import type { Message } from "../conversation/message.ts"
import { type Brief, findBriefs } from "../policy/briefs/finder.ts"
import { timelineOf } from "../policy/retention/timeline.ts"
import { memoize } from "../text/memo.ts"
import type { Piece } from "./prompt-cache.ts"
import type { Recording } from "./recording.ts"
import type { Sent } from "./sent.ts"

/** Lines from all over a brief, by which it is looked for in a request. */
type Sample = readonly string[]

const SAMPLED_LINES = 10
const DISTINCT_LINE_LENGTH = 30
const LEAST_SHARE_IN_VIEW = 4 / 5

const sampleOf = memoize((parts: Brief["pieces"]): Sample => {
  const lines = parts
    .flatMap((part) => part.passage.text.split(/\n|\\n/))
    .map((line) => line.replace(/^\s*\d+[:|] ?/, "").trim())
    .filter((line) => line.length >= DISTINCT_LINE_LENGTH)
  return lines.filter((_, index) => index % Math.ceil(lines.length / SAMPLED_LINES) === 0)
})

/**
 * By the key of each step, the brief that governs it: the one most recently called for, of those that the plugin is
 * sure of, until the user's next instruction. It goes by the recording alone, so it is the same in every run, whatever
 * the plugin had room to keep.
 */
export const governingBriefs = memoize(({ events }: Recording): ReadonlyMap<string, Sample> => {
  const governing = new Map<string, Sample>()
  let history: Message[] = []
  for (const { kind, message } of events) {
    if (kind === "compaction") continue
    const brief = kind === "step" && findBriefs(history).find(({ kind }) => kind === "brief")
    if (brief) {
      const timeline = timelineOf(history)
      const isOver = timeline.now.shift > timeline.at(brief.since).shift
      if (!isOver && sampleOf(brief.pieces).length) governing.set(message.key, sampleOf(brief.pieces))
    }
    history = [...history, message]
  }
  return governing
})

/** Follows one run. A request that only extends the last is searched only where it is new. */
export class Drift {
  #last: { sample?: Sample; missing: Sample; pieces: readonly Piece[] } = { missing: [], pieces: [] }

  isAdrift(sample: Sample, { pieces, shows }: Sent): boolean {
    const last = this.#last
    const hasOnlyGrown =
      last.sample === sample &&
      last.pieces.every(({ id, tokens }, index) => id === pieces[index]?.id && tokens === pieces[index].tokens)
    const [sought, newest] = hasOnlyGrown ? [last.missing, pieces.length - last.pieces.length] : [sample, undefined]
    const missing = sought.filter((line) => !shows(line, newest))
    this.#last = { sample, missing, pieces }
    return sample.length - missing.length < sample.length * LEAST_SHARE_IN_VIEW
  }
}
