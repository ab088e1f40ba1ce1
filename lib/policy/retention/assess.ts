// The one decision on what stays: a class and a reason for each result and each message in view. Whatever prunes says
// only which classes it may take, and all that the user is told goes by the same answer.

import type { Call } from "../../conversation/call.ts"
import { hasTextBy, isPrompt, type Message, messageProse } from "../../conversation/message.ts"
import { isHandoff, type Place } from "../../conversation/passages.ts"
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
import { byNeed, FIXED, firmNeed, type Need, need, REACH } from "./classes.ts"
import { findOutdated, type Outdated } from "./outdated.ts"
import { protectedCalls } from "./protected.ts"
import { type Facts, hasExpired, isTalkedOut, REASONS, taskGoesOn } from "./reasons.ts"
import { timelineOf } from "./timeline.ts"

export interface Retention {
  result(call: Call): Need & { outdated?: Outdated }
  /** The message's own text, whatever its calls. */
  message(message: Message): Need
  /** The bulk of what is pasted into a prompt, and the prompt's attachments. These can go while its words stay. */
  paste(message: Message): Need
  attachments(message: Message): Need
  /** A copy stays only as a brief or for a pin. */
  copy(copy: Copy): Need
  /** Why `compress` may not take a message's text or one of its results, if it may not. */
  whyKeptFromCompress(place: Place): string | undefined
  /** Of all of a message, or of a summary. */
  mayCompress(item: Item): boolean
  /** Its work is at least this many steps back. */
  isOlderThan(steps: number, message: Message): boolean
  isTalkedOut(answer: Message): boolean
}

const DONE = need("done", "the work has moved on")
const INSTRUCTION = need("pinned", "it holds your words", FIXED)

const strongest = (needs: readonly Need[]): Need => ({
  ...needs.reduce((a, b) => (byNeed(b, a) > 0 ? b : a), DONE),
  keptFromCompress: !needs.every(REACH.compress),
})

export const assess = memoize((snapshot: Snapshot): Retention => {
  const facts = gatherFacts(snapshot)
  const { timeline } = facts
  const reasonsFor = (place: Place): Need[] => REASONS.flatMap((reason) => reason(place, facts) || [])
  const instructions = new Set([snapshot.conversation.find(isPrompt), timeline.instruction, ...timeline.goAheads])

  const outdatedCalls = findOutdated(snapshot)
  const results = new Map<Call, ReturnType<Retention["result"]>>()
  const messages = new Map<Message, Need>()
  for (const { message, calls } of snapshot.view.filter(isShown)) {
    messages.set(message, strongest(reasonsFor({ message })))
    for (const { call, output } of calls) {
      const outdated = outdatedCalls.get(call)
      // A stub, or a result that a later one makes redundant, is no longer kept for the work's sake.
      const isSpent = outdated !== undefined || output !== undefined
      const found = reasonsFor({ message, call }).filter((one) => !(isSpent && REACH.withFetchedBack(one)))
      results.set(call, found.length ? strongest(found) : { ...DONE, outdated })
    }
  }

  const result: Retention["result"] = (call) => results.get(call) ?? DONE
  const message: Retention["message"] = (one) => {
    const own = messages.get(one) ?? DONE
    return instructions.has(one) ? strongest([own, INSTRUCTION]) : own
  }
  /** A digest stays while it quotes an edit to a file that is still being changed. */
  const isEditInHand = (place: Place): boolean =>
    place.call !== undefined &&
    isQuotedWhole(place.call) &&
    reasonsFor(place).some((one) => one.keptFromCompress && REACH.emergency(one))
  return {
    result,
    message,
    paste(prompt) {
      const own = messages.get(prompt) ?? DONE
      if (isHandoff(prompt) && own.class !== "pinned")
        return hasRetiredItem(snapshot, prompt) ? DONE : need("carried", own.reason)
      if (!REACH.sweep(own)) return own
      // One call gets a paste back, so it is the first of the work in hand to go.
      return prompt === timeline.instruction
        ? need("working", own.reason, Number.NEGATIVE_INFINITY)
        : need("recent", own.reason)
    },
    attachments(prompt) {
      const isCurrent = prompt === timeline.latestPrompt || taskGoesOn(timeline.at(prompt).shift, facts)
      return isCurrent ? firmNeed("working", "it is part of the task", Number.POSITIVE_INFINITY) : DONE
    },
    copy(copy) {
      const listed = carriedNeeds(snapshot).get(copyID(copy))
      // A change or a remark goes with the text that it amends.
      const source = sourceOf(copy, originalsOf(snapshot.conversation, snapshot.earlier))
      const amends = copy.line ? copy.line.kind !== "deed" : source !== undefined && isChange(source)
      return listed ?? (amends ? firmNeed("carried", "it amends a text that is in view") : DONE)
    },
    whyKeptFromCompress(place) {
      const { keptFromCompress } = place.call ? result(place.call) : message(place.message)
      return keptFromCompress ? strongest(reasonsFor(place).filter((one) => one.keptFromCompress)).reason : undefined
    },
    mayCompress(item) {
      if (isShown(item)) return [message(item.message), ...item.message.calls.map(result)].every(REACH.compress)
      return item.block?.origin !== "digest" || !messagesOf(snapshot, item).flatMap(placesIn).some(isEditInHand)
    },
    isTalkedOut: (answer) => isTalkedOut(answer, facts),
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

    skills: new Set(new Map(skills.map((message) => [messageProse(message), message])).values()),
    caution: 1 + CAUTION_PER_DOUBLING * Math.log2(1 + ledger.refetches.size),
  }
}
