// The one decision on what stays: a level and a reason for each result and each message in view. Whatever prunes says
// only which levels it may take, and all that the user is told goes by the same answer.

import type { Call } from "../../conversation/call.ts"
import { hasTextBy, isPrompt, type Message, messageProse } from "../../conversation/message.ts"
import type { Place } from "../../conversation/passages.ts"
import { isHandoff } from "../../conversation/passages.ts"
import type { Copy } from "../../ledger/entries.ts"
import { copyID, placesIn } from "../../ledger/places.ts"
import { originalsOf, sourceOf } from "../../pipeline/copies.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { isQuotedWhole } from "../../summary/change-finding.ts"
import { memoize } from "../../text/memo.ts"
import { messagesOf } from "../blocks.ts"
import { isChange } from "../carried/amendments.ts"
import { carriedNeeds, hasRetiredItem, heldInPlace } from "../carried/needs.ts"
import type { Snapshot } from "../snapshot.ts"
import { CAUTION_PER_DOUBLING } from "../tuning.ts"
import { type Assessment, byNeed, only, type Reach, upTo } from "./levels.ts"
import { findOutdated, type Outdated } from "./outdated.ts"
import { protectedCalls } from "./protected.ts"
import { type Facts, hasExpired, REASONS, taskGoesOn } from "./reasons.ts"
import { timelineOf } from "./timeline.ts"

export interface Retention {
  result(call: Call): Assessment & { outdated?: Outdated }
  /** The message's own text, whatever its calls. */
  message(message: Message): Assessment
  /** The bulk of what is pasted into a prompt, and the prompt's attachments. These can go while its words stay. */
  paste(message: Message): Assessment
  attachments(message: Message): Assessment
  /** A copy stays only as a brief or for a pin. */
  copy(copy: Copy): Assessment
  /** Whether all of a message, or of a summary, is within reach. */
  mayTake(item: Item, reach: Reach): boolean
  /** Its work is at least this many steps back. */
  isOlderThan(steps: number, message: Message): boolean
}

const FINISHED: Assessment = { level: "finished", reason: "the work has moved on", rank: 0 }

/** A stub, or a result that a later one makes redundant, is no longer kept for the work's sake. */
const isForTheWork = upTo("fetchedBack")

export const assess = memoize((snapshot: Snapshot): Retention => {
  const facts = gatherFacts(snapshot)
  const { timeline } = facts
  const reasonsFor = (place: Place): Assessment[] => REASONS.flatMap((reason) => reason(place, facts) || [])
  const strongest = (all: Assessment[]): Assessment => ({
    ...all.reduce((a, b) => (byNeed(b, a) > 0 ? b : a), FINISHED),
    all,
  })

  const outdatedCalls = findOutdated(snapshot)
  const results = new Map<Call, ReturnType<Retention["result"]>>()
  const messages = new Map<Message, Assessment>()
  for (const { message, calls } of snapshot.view.filter(isShown)) {
    messages.set(message, strongest(reasonsFor({ message })))
    for (const { call, output } of calls) {
      const outdated = outdatedCalls.get(call)
      const isSpent = outdated !== undefined || output !== undefined
      const found = reasonsFor({ message, call }).filter((one) => !(isSpent && isForTheWork(one)))
      results.set(call, found.length ? strongest(found) : { ...FINISHED, outdated })
    }
  }

  const result: Retention["result"] = (call) => results.get(call) ?? FINISHED
  const message: Retention["message"] = (one) => messages.get(one) ?? FINISHED
  /** A digest stays while it quotes an edit to a file that is still being changed. */
  const digest = (members: readonly Message[]): Assessment =>
    strongest(
      members
        .flatMap(placesIn)
        .filter(({ call }) => call && isQuotedWhole(call))
        .flatMap(reasonsFor)
        .filter(only("changedLately", "inHand")),
    )
  return {
    result,
    message,
    paste(prompt) {
      const own = message(prompt)
      if (isHandoff(prompt) && own.level !== "pinned")
        return hasRetiredItem(snapshot, prompt) ? FINISHED : { ...own, level: "brief" }
      return upTo("instruction")(own) ? { ...own, level: prompt === timeline.instruction ? "paste" : "prose" } : own
    },
    attachments(prompt) {
      const isCurrent = prompt === timeline.latestPrompt || taskGoesOn(timeline.at(prompt).shift, facts)
      return isCurrent
        ? { level: "inHand", reason: "it is part of the task", rank: Number.POSITIVE_INFINITY }
        : FINISHED
    },
    copy(copy) {
      const need = carriedNeeds(snapshot).get(copyID(copy))
      // A change or a remark goes with the text that it amends.
      const source = sourceOf(copy, originalsOf(snapshot.conversation, snapshot.earlier))
      const amends = copy.line ? copy.line.kind !== "deed" : source !== undefined && isChange(source)
      return need ?? (amends ? { level: "brief", reason: "it amends a text that is in view", rank: 0 } : FINISHED)
    },
    mayTake(item, reach) {
      if (isShown(item)) return reach(message(item.message)) && item.message.calls.every((call) => reach(result(call)))
      return item.block?.origin !== "digest" || reach(digest(messagesOf(snapshot, item)))
    },
    isOlderThan: (steps, one) => hasExpired(steps, timeline.at(one), facts),
  }
})

function gatherFacts(snapshot: Snapshot): Facts {
  const { conversation, ledger, view } = snapshot
  const timeline = timelineOf(conversation)
  const skills = view.filter(isShown).flatMap(({ message }) => (hasTextBy(message, "skill") ? message : []))
  return {
    snapshot,
    timeline,
    protectedCalls: protectedCalls(snapshot),
    carried: heldInPlace(snapshot),
    instructions: new Set([conversation.find(isPrompt), timeline.instruction, ...timeline.goAheads]),
    skills: new Set(new Map(skills.map((message) => [messageProse(message), message])).values()),
    caution: 1 + CAUTION_PER_DOUBLING * Math.log2(1 + ledger.refetches.size),
  }
}
