// The one judgement of whether the model still needs a result. Every kind of batch, and all that the user is told
// about one, goes by it.

import { type Call, fileChanges, filesShown, holdsUserWords, is, isCompression } from "../../conversation/call.ts"
import { hasRecord } from "../../conversation/known-lines.ts"
import type { Message } from "../../conversation/message.ts"
import { isRefetch } from "../../ledger/ledger.ts"
import { type CallView, isShown } from "../../pipeline/view.ts"
import { memoize } from "../../text/memo.ts"
import type { Snapshot } from "../snapshot.ts"
import { findOutdated, type Outdated } from "./outdated.ts"
import { pinnedCalls } from "./pinned-files.ts"
import { createProtection } from "./protection.ts"
import { createTimeline, type Progress } from "./timeline.ts"

export interface Assessment {
  /**
   * From 1 up the model is taken to need the result, and a routine batch leaves it. An emergency batch raises that
   * threshold. For what expires with age, it is the steps allowed over the steps gone by.
   */
  need: number
  /** For the user: "its file is being changed". */
  reason: string
  outdated?: Outdated
}

export interface Retention {
  /** Of a call that is in view. */
  assess(call: Call): Assessment
  /** Like `need`, for the details of a message's episode: its digest, its closing answer, a host's notice. */
  detailNeed(message: Message): number
  inCurrentTask(message: Message): boolean
}

export const NEED = { routine: 1, oldPaste: 3, research: 4, task: 8, refetched: 32, always: Number.POSITIVE_INFINITY }
/** For how many steps after its last use each kind of result is still needed. */
const STEPS = { result: 6, file: 30, report: 40, refetched: 50, episode: 120 }
/** A prompt that moves the work on ages everything as much as this many steps. */
const STEPS_PER_SHIFT = 10
/** A task has ended once prompts have moved the work on this far. */
const TASK = { shift: 2 }
/** Research has been used after this many writes, or once prompts have moved the work on this far. */
const RESEARCH = { writes: 3, shift: 1 }
/** How much longer everything stays for each doubling of the times that the model fetched something back. */
const CAUTION = 0.1

export const createRetention = memoize((snapshot: Snapshot): Retention => {
  const { conversation, ledger } = snapshot
  const timeline = createTimeline(conversation)
  const { now } = timeline
  const protection = createProtection(snapshot)
  const outdated = findOutdated(snapshot)
  const caution = 1 + CAUTION * Math.log2(1 + ledger.refetches.size)
  const fading = (allowed: number, since: Progress): number =>
    (allowed * caution) / (1 + now.steps - since.steps + STEPS_PER_SHIFT * (now.shift - since.shift))
  const taskGoesOn = (shift: number | undefined): boolean => shift !== undefined && now.shift - shift < TASK.shift
  const detailNeed = (message: Message): number => fading(STEPS.episode, timeline.at(message))

  /** Every reason to keep a result. The strongest counts. */
  function* reasons(view: CallView, message: Message, index: number): Generator<Assessment> {
    const { call } = view
    const at = timeline.at(message)
    // Among results that are needed alike, the oldest goes first.
    const recency = 1 / (now.steps - at.steps + 2)
    const changes = fileChanges(call).map(({ path }) => path)
    const files = changes.length ? changes : filesShown(call)

    yield {
      need: Math.min(NEED.research, fading(STEPS.result, at)),
      reason: "it is recent",
    }
    if (call.failed || isCompression(call) || is(call, "todo")) return
    for (const path of files) {
      const { at: used, changed } = timeline.lastUse(path)
      if (changed)
        yield {
          need: Math.min(NEED.task, fading(STEPS.file, used)),
          reason: "its file is being changed",
        }
      else yield { need: Math.min(NEED.research, fading(STEPS.file, used)), reason: "its file is being read" }
      if (taskGoesOn(timeline.lastInTask(path)))
        yield { need: NEED.task + recency, reason: "its file is part of the task" }
    }
    if (isRefetch(ledger, message, index) && fading(STEPS.refetched, at) >= 1) {
      yield {
        need: (at.shift === now.shift ? NEED.refetched : NEED.task) + recency,
        reason: "the model fetched it back",
      }
    }
    if (changes.length) return
    if (is(call, "subagent"))
      yield { need: Math.min(NEED.task, fading(STEPS.report, at)), reason: "it is a subagent's report" }
    if (at.opening && !files.length && !is(call, "search") && taskGoesOn(at.shift))
      yield { need: NEED.task + recency, reason: "the task began with it" }
    if (now.writes - at.writes < RESEARCH.writes * caution && now.shift - at.shift < RESEARCH.shift * caution) {
      yield { need: NEED.research + recency, reason: "it is research that has not been used yet" }
    }
  }

  function assess(view: CallView, message: Message, index: number): Assessment {
    const { call, output } = view
    if (holdsUserWords(call)) return { need: NEED.always, reason: "it holds your words" }
    if (pinnedCalls(snapshot).has(call)) return { need: NEED.always, reason: "you pinned its file" }
    if (protection.call(call)) return { need: NEED.always, reason: "your settings protect it" }
    if (output !== undefined && !hasRecord(output)) return { need: 0, reason: "it has been shortened already" }
    const why = outdated.get(call)
    if (why) return { need: 0, reason: OUTDATED_REASONS[why], outdated: why }
    const strongest = [...reasons(view, message, index)].reduce((a, b) => (b.need > a.need ? b : a))
    return strongest.need >= NEED.routine ? strongest : { need: strongest.need, reason: "the work has moved on" }
  }

  const assessments = new Map<Call, Assessment>()
  for (const { message, calls } of snapshot.view.filter(isShown)) {
    for (const [index, view] of calls.entries()) assessments.set(view.call, assess(view, message, index))
  }
  return {
    assess: (call) => assessments.get(call) ?? { need: 0, reason: "it is out of view" },
    detailNeed,
    inCurrentTask: (message) => taskGoesOn(timeline.at(message).shift),
  }
})

export const OUTDATED_REASONS: Record<Outdated, string> = {
  duplicate: "the same call was made again",
  superseded: "the same lines were read again",
  written: "its file was read back",
  failed: "it failed",
}
