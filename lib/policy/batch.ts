// Plans all that needs no model: digests of whole steps, and stubs in the steps that stay.

import type { Config } from "../config/schema.ts"
import type { Call } from "../conversation/call.ts"
import { hasTextBy, isPrompt, isStep, type Message } from "../conversation/message.ts"
import type { Place } from "../conversation/passages.ts"
import { type Item, isShown } from "../pipeline/view.ts"
import { isQuotedWhole } from "../summary/change-finding.ts"
import { digestLines } from "../summary/digest.ts"
import { shrunkenDigest } from "../summary/shrunken.ts"
import { describeWork } from "../summary/work.ts"
import { memoize } from "../text/memo.ts"
import { messagesOf, planBlock } from "./blocks.ts"
import { briefTitles } from "./briefs/standing.ts"
import { planDropCopy } from "./carried/copies.ts"
import { editsToTextsInPlace } from "./carried/in-view.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH, type Reach } from "./retention/classes.ts"
import { planPasteStub } from "./retention/pastes.ts"
import type { Snapshot } from "./snapshot.ts"
import { IN_VIEW_LATER, planAttachmentStub, planStubs, type StubReason, untilNewestStep } from "./stubs.ts"
import { STEPS_NEEDED, WORTH_A_STUB } from "./tuning.ts"

/** How far a batch may go. */
export interface BatchScope {
  /** The index in the view from which nothing is touched. */
  tail: number
  reach: Reach
  digests: boolean
  /** The age in steps from which a digest shrinks to a few lines. */
  shrinkAfter?: number
}

/** What becomes of an item: a digest with its findings, or a few lines if its work is long past. */
type Fate = "stays" | "digest" | "shrunken"

export function planBatch(snapshot: Snapshot, scope: BatchScope): Plan {
  const { view, ledger, config } = snapshot
  const { reach, digests } = scope
  const retention = assess(snapshot)
  const items = view.slice(0, scope.tail)
  const isNeeded = (call: Call): boolean => !reach(retention.result(call))

  const whole = new Set(
    items
      .filter(isShown)
      .flatMap(({ calls }) => calls.flatMap(({ call, output }) => (output === undefined ? call : []))),
  )
  // Where a text stays, so does each edit that replaced a line of it, as the call that it was.
  const amends = new Set(editsToTextsInPlace(snapshot).flatMap(([text, edits]) => (isNeeded(text) ? edits : [])))
  // Any other edit says as much in a digest, at half the size.
  const isQuoted = (call: Call): boolean =>
    digests &&
    whole.has(call) &&
    REACH.withFetchedBack(retention.result(call)) &&
    isQuotedWhole(call) &&
    !amends.has(call)
  const stays = (call: Call): boolean => isNeeded(call) && !isQuoted(call)
  const isShownLater = (call: Call): boolean => IN_VIEW_LATER.has(retention.result(call).outdated)

  const reasonFor = (call: Call): StubReason | undefined =>
    stays(call) ? undefined : (retention.result(call).outdated ?? reasonForUsed(call, config, digests))

  const plan = emptyPlan()
  const fates = digests ? decideFates(snapshot, items, scope, stays) : []
  for (const { fate, run } of groupRuns(items, fates)) {
    if (fate !== "stays") {
      const id = ledger.nextBlock + plan.blocks.length
      addTo(
        plan,
        planDigestOnce(snapshot, run, {
          id,
          shrunken: fate === "shrunken",
          shrinkAfter: scope.shrinkAfter,
          isShownLater,
        }),
      )
      continue
    }
    for (const item of run) addTo(plan, planDropCopy(snapshot, item, reach))
    for (const item of run.filter(isShown)) {
      addTo(plan, planStubs(snapshot, item, reasonFor))

      if (reach(retention.paste(item.message))) addTo(plan, planPasteStub(snapshot, item))
      if (config.strategies.oldImages.enabled && reach(retention.attachments(item.message)))
        addTo(plan, planAttachmentStub(snapshot, item))
    }
  }
  return untilNewestStep(snapshot, plan)
}

/** With digests off, only the stub strategies take a result that has been used. */
function reasonForUsed(call: Call, { strategies }: Config, digests: boolean): StubReason | undefined {
  if (call.failed) return undefined
  if (strategies.oldImages.enabled && call.media.length) return "media"
  if (strategies.largeOutputs.enabled && call.outputTokens >= strategies.largeOutputs.tokens) return "large"
  return digests ? "old" : undefined
}

function decideFates(
  snapshot: Snapshot,
  items: readonly Item[],
  { reach, shrinkAfter = STEPS_NEEDED.digest }: BatchScope,
  stays: (call: Call) => boolean,
): Fate[] {
  const { message: assessMessage, isOlderThan, isTalkedOut } = assess(snapshot)
  // Only a summary may shorten prose early: a few lines cannot stand for a discussion.
  const isLongPast = (message: Message): boolean =>
    message.calls.length ? isOlderThan(shrinkAfter, message) : isTalkedOut(message)
  let stepStays = false

  function fateOf(item: Item): Fate {
    if (!isShown(item)) {
      return item.block?.origin === "digest" && messagesOf(snapshot, item).every(isLongPast) ? "shrunken" : "stays"
    }
    const { message } = item
    const own = assessMessage(message)
    // A digest quotes prose whole, so it takes none.
    if (message.calls.some(stays) || !(reach(own) || REACH.gentle(own))) return "stays"
    if (hasTextBy(message, "skill")) return message.texts.length === 1 ? "shrunken" : "stays"
    // Without its closing answer, a turn that keeps some of its steps would seem unfinished.
    if (isPrompt(message) || (isStep(message) && !message.calls.length && stepStays)) return "stays"
    if (isLongPast(message)) return "shrunken"
    // An answer reads best as the model's own message.
    return message.calls.length ? "digest" : "stays"
  }

  return items.map((item) => {
    const fate = fateOf(item)
    if (isShown(item) && fate === "stays") stepStays = item.message.calls.length > 0
    return fate
  })
}

function groupRuns(items: readonly Item[], fates: readonly Fate[]): { fate: Fate; run: Item[] }[] {
  const groups: { fate: Fate; run: Item[] }[] = []
  for (const [index, item] of items.entries()) {
    const last = groups.at(-1)
    const fate = fates[index] ?? "stays"
    if (last?.fate === fate) last.run.push(item)
    else groups.push({ fate, run: [item] })
  }
  return groups
}

interface DigestOptions {
  id: number
  shrunken: boolean
  shrinkAfter?: number
  isShownLater(call: Call): boolean
}

const digestsPlanned = memoize((_: Snapshot) => new Map<string, Plan>())

/** An emergency tries many batches, most of which shrink the same long run. */
function planDigestOnce(snapshot: Snapshot, run: readonly Item[], options: DigestOptions): Plan {
  const { id, shrunken, shrinkAfter } = options
  const name = `${id} ${shrunken} ${shrinkAfter} ${snapshot.view.indexOf(run[0] as Item)} ${run.length}`
  const plan = digestsPlanned(snapshot).get(name) ?? planDigest(snapshot, run, options)
  digestsPlanned(snapshot).set(name, plan)
  return plan
}

function planDigest(
  snapshot: Snapshot,
  run: readonly Item[],
  { id, shrunken, shrinkAfter = STEPS_NEEDED.digest, isShownLater }: DigestOptions,
): Plan {
  const { ledger } = snapshot
  // A model that returns to a file mostly returns to its own edits, even committed ones, so those stay quoted for longer.
  const isQuoted = ({ message, call }: Required<Place>): boolean =>
    isQuotedWhole(call) &&
    !assess(snapshot).isOlderThan((shrinkAfter * STEPS_NEEDED.quotedEdit) / STEPS_NEEDED.digest, message)
  const messages = run.flatMap((item) => messagesOf(snapshot, item))

  const summary = shrunken
    ? shrunkenDigest(messages, snapshot, briefTitles(snapshot), isQuoted)
    : digestLines(run, ledger, {
        isShownLater,
        briefTitles: briefTitles(snapshot),
        workspace: snapshot.workspace,
      }).join("\n")
  const plan = planBlock(snapshot, run, {
    id,
    origin: "digest",
    topic: describeWork(messages),
    summary,
    ...(shrunken && { shrunken }),
  })
  // To write a shrunken digest again for a few tokens would only break the cache.
  const isAgain = run.every((item) => !isShown(item) && item.block?.shrunken)
  return plan.freed > (isAgain ? WORTH_A_STUB.error : 0) ? plan : emptyPlan()
}
