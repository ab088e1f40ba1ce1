// The third kind of harm: steps taken while the ticket, plan or review that governs the work is out of view.
import type { Message } from "../conversation/message.ts"
import type { View } from "../pipeline/view.ts"
import { type Brief, findBriefs } from "../policy/briefs/finder.ts"
import { timelineOf } from "../policy/retention/timeline.ts"
import { shows } from "../policy/retention/uses.ts"
import { memoize } from "../text/memo.ts"
import type { Recording } from "./recording.ts"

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

export const isAdrift = (sample: Sample, view: View): boolean =>
  sample.filter((line) => shows(view, line)).length < sample.length * LEAST_SHARE_IN_VIEW
