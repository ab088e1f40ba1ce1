// Every reason to keep something in view. A new one is a clause here, and every way of pruning then honours it.

import { type Call, filesShown, instructionsIn, is, isUsersReply } from "../../conversation/call.ts"
import { hasTextBy, isPrompt, type Message } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import { isDocument } from "../../conversation/paths.ts"
import { isRefetch } from "../../ledger/ledger.ts"
import { placeID } from "../../ledger/places.ts"
import type { Snapshot } from "../snapshot.ts"
import { IN_HAND_SHARE, RESEARCH_USED_AFTER, STEPS_NEEDED, STEPS_PER_SHIFT, TASK_SHIFTS } from "../tuning.ts"
import { FIXED, firmNeed, type Need, need } from "./classes.ts"

import type { Progress, Timeline } from "./timeline.ts"

/** What the reasons go by. assess.ts gathers it. */
export interface Facts {
  snapshot: Snapshot
  timeline: Timeline
  protectedCalls: ReadonlySet<Call>
  /** By `placeID`, why the list of what is carried keeps something where it is. */
  carried: ReadonlyMap<string, Need[]>
  /** Of identical copies of a skill, the latest. */
  skills: ReadonlySet<Message>
  /** 1, and more once the model has had to fetch things back. */
  caution: number
}

export type Reason = (place: Place, facts: Facts) => Need | Need[] | false | undefined

const ageOf = (since: Progress, { timeline: { now } }: Facts): number =>
  1 + now.steps - since.steps + STEPS_PER_SHIFT * (now.shift - since.shift)

export const hasExpired = (steps: number, since: Progress, facts: Facts): boolean =>
  ageOf(since, facts) > steps * facts.caution

/** For a reason that wears off: it is "working" at first, then "recent", and nothing after `steps`. */
function fading(reason: string, steps: number, since: Progress, facts: Facts, make = need): Need[] {
  if (hasExpired(steps, since, facts)) return []
  const isFresh = !hasExpired(steps * IN_HAND_SHARE, since, facts)
  return [make(isFresh ? "working" : "recent", reason, -ageOf(since, facts) / steps)]
}

/** An answer that work has followed is over as soon as that work is. One in a discussion is all that there is of it. */
export function isTalkedOut(answer: Message, facts: Facts): boolean {
  const at = facts.timeline.at(answer)
  return hasExpired(facts.timeline.now.writes > at.writes ? STEPS_NEEDED.digest : STEPS_NEEDED.discussion, at, facts)
}

export const taskGoesOn = (shift: number | undefined, { timeline }: Facts): boolean =>
  shift !== undefined && timeline.now.shift - shift < TASK_SHIFTS

const filesOf = (call: Call): readonly string[] => (is(call, "change") && !call.failed ? call.paths : filesShown(call))

/** Whether the result is something that later work may build on. */
const isMaterial = (call: Call | undefined): call is Call =>
  call !== undefined && !call.failed && !is(call, "compress", "todo")

const usersChoices: Reason[] = [
  ({ message }, { snapshot }) => snapshot.ledger.decisions.pins.has(message.key) && firmNeed("pinned", "you pinned it"),

  ({ message }, { snapshot }) => snapshot.coverage.held.has(message.key) && need("protected", "you restored it"),
  ({ call }, { protectedCalls }) =>
    call && protectedCalls.has(call) && firmNeed("protected", "your settings protect it"),
  ({ call }) => call && isUsersReply(call) && firmNeed("protected", "it holds your words"),
  ({ message }, { snapshot }) =>
    snapshot.config.compress.protectUserMessages &&
    message.role === "user" &&
    !hasTextBy(message, "skill") &&
    firmNeed("protected", "your settings protect it"),
]

const words: Reason[] = [
  (place, { carried }) => carried.get(placeID(place)),
  ({ message }) => message.checkpoint && firmNeed("pinned", "it is what opencode's own compaction left", FIXED),
  ({ message, call }, { skills }) =>
    !call &&
    (hasTextBy(message, "folderRules") || skills.has(message) || message.calls.some(instructionsIn)) &&
    firmNeed("protected", "it holds instructions for the model"),
  ({ message }) => isPrompt(message) && need("recent", "it holds your words"),
  ({ message }, facts) =>
    !message.calls.length &&
    !isTalkedOut(message, facts) &&
    need("recent", "answers stay until their work is long past"),
]

const work: Reason[] = [
  ({ message, call }, facts) => call && fading("it is recent", STEPS_NEEDED.result, facts.timeline.at(message), facts),
  ({ call }, facts) =>
    call &&
    filesOf(call).flatMap((path) => {
      const { at, changed } = facts.timeline.lastUse(path)
      return changed
        ? fading("its file is being changed", STEPS_NEEDED.file, at, facts, firmNeed)
        : fading("its file is being read", STEPS_NEEDED.file, at, facts)
    }),
  ({ call }, facts) =>
    call &&
    filesOf(call).some((path) => taskGoesOn(facts.timeline.lastNamed(path), facts)) &&
    need("working", "your prompt names its file", Number.POSITIVE_INFINITY),
  ({ message, call }, facts) => {
    const at = facts.timeline.at(message)
    const isFetchedBack = isMaterial(call) && isRefetch(facts.snapshot.ledger, message, message.calls.indexOf(call))
    if (!isFetchedBack || hasExpired(STEPS_NEEDED.fetchedBack, at, facts)) return undefined
    const reason = "the model fetched it back"
    if (hasExpired(STEPS_NEEDED.fetchedBackAtLimit, at, facts)) return need("recent", reason, -1)
    const { now } = facts.timeline
    if (at.shift !== now.shift) return need("working", reason, at.steps)
    // Once work has been written from it, taking it again can start no loop.
    return now.writes - at.writes < RESEARCH_USED_AFTER.writes
      ? need("fetchedBack", reason, at.steps)
      : firmNeed("working", reason, at.steps)
  },
  ({ message, call }, facts) =>
    isMaterial(call) &&
    is(call, "subagent") &&
    fading("it is a subagent's report", STEPS_NEEDED.report, facts.timeline.at(message), facts, firmNeed),
  ({ message, call }, facts) => {
    const { timeline, caution } = facts
    const [at, { now }] = [timeline.at(message), timeline]
    const isUnused =
      now.writes - at.writes < RESEARCH_USED_AFTER.writes * caution &&
      now.shift - at.shift < RESEARCH_USED_AFTER.shifts * caution
    if (!isMaterial(call) || is(call, "change") || !isUnused) return undefined
    // Source code that was read for this very prompt is most often about to be edited, from those very lines.
    const isSource = at.requests.at(-1) === now.requests.at(-1) && filesShown(call).some((path) => !isDocument(path))
    return isSource
      ? firmNeed("working", "it was read for work that is still to be done", -ageOf(at, facts))
      : need("working", "it is research that has not been used yet", at.steps)
  },
]

export const REASONS: readonly Reason[] = [...usersChoices, ...words, ...work]
