// Plans all that needs no model: digests of whole steps, and stubs and file records in the steps that stay.

import type { Config } from "../config/schema.ts"
import type { Call } from "../conversation/call.ts"
import { isPrompt, isStep, type Message } from "../conversation/message.ts"
import type { EstimatedTokens } from "../conversation/tokens.ts"
import { blocksIn, type Item, isShown, type Shown } from "../pipeline/view.ts"
import { describeWork, digestLines, shrunkenDigest } from "../summary/digest.ts"
import { isQuotedWhole } from "../summary/findings.ts"
import { messagesOf, planBlock } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { createRetention, NEED } from "./retention/assess.ts"
import { hasPaste, planPasteStub } from "./retention/pastes.ts"
import type { Protection } from "./retention/protection.ts"
import { planRecords } from "./retention/records.ts"
import { createTimeline } from "./retention/timeline.ts"
import type { Snapshot } from "./snapshot.ts"
import { planAttachmentStub, planRecordStubs, planStubs, pointsAhead, type StubReason } from "./stubs.ts"

/** How far a batch may go. */
export interface BatchScope {
  /** The index in the view from which nothing is touched. */
  tail: number
  protection: Protection
  /** Results with less need than this go. */
  threshold: number
  digests: boolean
}

/** What becomes of an item: a digest with its findings, or a few lines if its work is long past. */
type Fate = "stays" | "digest" | "shrunken"

/**
 * A closing answer reads best as the model's own message; until it is long past, it folds only to be rid of this much
 * reasoning.
 */
const BULKY_REASONING_LENGTH = 1200

const SMALL_DIGEST: EstimatedTokens = 600

export function planBatch(snapshot: Snapshot, scope: BatchScope): Plan {
  const { view, ledger, coverage, config } = snapshot
  const retention = createRetention(snapshot)
  const items = view.slice(0, scope.tail)
  const isHeld = (item: Item): boolean => isShown(item) && coverage.held.has(item.message.key)
  const isNeeded = (call: Call): boolean => {
    const { need } = retention.assess(call)
    return need === NEED.always ? scope.protection.call(call) : need >= scope.threshold || scope.protection.call(call)
  }

  const mergeable = items
    .flatMap((item) => (isShown(item) && !isHeld(item) ? item.calls : []))
    .filter(({ call }) => !call.hostOwned && !scope.protection.call(call) && isNeeded(call))
  const { texts, merged } = planRecords(snapshot, config.strategies.fileRecords.enabled ? mergeable : [])
  const unmerged = new Set(
    mergeable.flatMap(({ call, output }) => (output === undefined && !texts.has(call) ? call : [])),
  )
  // An edit that fits no record says as much in a digest, at half the size.
  const isQuoted = (call: Call): boolean => scope.digests && unmerged.has(call) && isQuotedWhole(call)
  const stays = (call: Call): boolean => isNeeded(call) && !merged.has(call) && !isQuoted(call)
  const isShownLater = (call: Call): boolean =>
    merged.has(call) || (!call.failed && retention.assess(call).outdated !== undefined)

  const reasonFor = (call: Call): StubReason | undefined => {
    if (stays(call)) return undefined
    if (merged.has(call)) return "merged"
    return retention.assess(call).outdated ?? reasonForUsed(call, config, scope.digests)
  }

  const plan = emptyPlan()
  const fates = decideFates(
    snapshot,
    items,
    scope,
    (item) => isHeld(item) || (isShown(item) && item.message.calls.some(stays)),
  )
  for (const { fate, run } of groupRuns(items, joinDigests(items, fates))) {
    if (fate !== "stays") {
      addTo(
        plan,
        planDigest(snapshot, run, {
          id: ledger.nextBlock + plan.blocks.length,
          shrunken: fate === "shrunken",
          isShownLater,
        }),
      )
      continue
    }
    for (const item of run.filter(isShown).filter((one) => !isHeld(one))) {
      addTo(plan, planStubs(item, ledger, reasonFor))
      addTo(plan, planRecordStubs(item, ledger, texts))
      if (mayShorten(snapshot, item, scope)) addTo(plan, planPasteStub(snapshot, item))
      if (config.strategies.oldImages.enabled && isAnswered(snapshot, item, scope))
        addTo(plan, planAttachmentStub(item, ledger))
    }
  }
  const until = snapshot.conversation.findLast(isStep)?.key
  return { ...plan, stubs: plan.stubs.map((stub) => (pointsAhead(stub) ? { ...stub, until } : stub)) }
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
  scope: BatchScope,
  mustStay: (item: Item) => boolean,
): Fate[] {
  const { detailNeed } = createRetention(snapshot)
  // Pressure does not move this: the model's own prose is for the summariser to shorten.
  const isPast = (message: Message): boolean => detailNeed(message) < NEED.routine
  let stepStays = false

  function fateOf(item: Item): Fate {
    if (!scope.digests || mustStay(item)) return "stays"
    if (!isShown(item)) {
      const last = item.block?.origin === "digest" ? snapshot.coverage.members(item.block.id)?.at(-1) : undefined
      return last && isPast(last) ? "shrunken" : "stays"
    }
    const { message } = item
    if (scope.protection.message(message)) return "stays"
    // A skill that is not protected is one that was loaded again later.
    if (message.skill) return message.texts.length === 1 ? "shrunken" : "stays"
    // Without its closing answer, a turn that keeps some of its steps would seem unfinished.
    if (isPrompt(message) || (isStep(message) && !message.calls.length && stepStays)) return "stays"
    if (isPast(message)) return "shrunken"
    return message.calls.length || message.reasoning.length > BULKY_REASONING_LENGTH ? "digest" : "stays"
  }

  return items.map((item) => {
    const fate = fateOf(item)
    if (isShown(item) && fate === "stays") stepStays = item.message.calls.length > 0
    return fate
  })
}

/** A small digest beside a new one becomes part of it, or the view would fill with their wrappers. */
function joinDigests(items: readonly Item[], fates: readonly Fate[]): Fate[] {
  return items.map((item, index) => {
    const joins =
      !isShown(item) && item.block?.origin === "digest" && !item.block.shrunken && item.tokens < SMALL_DIGEST
    const besideNew = fates[index - 1] === "digest" || fates[index + 1] === "digest"
    return joins && besideNew && fates[index] === "stays" ? "digest" : (fates[index] ?? "stays")
  })
}

function groupRuns(items: readonly Item[], fates: readonly Fate[]): { fate: Fate; run: Item[] }[] {
  const groups: { fate: Fate; run: Item[] }[] = []
  for (const [index, item] of items.entries()) {
    const last = groups.at(-1)
    if (last && last.fate === fates[index]) last.run.push(item)
    else groups.push({ fate: fates[index] ?? "stays", run: [item] })
  }
  return groups
}

interface DigestOptions {
  id: number
  shrunken: boolean
  isShownLater(call: Call): boolean
}

function planDigest(snapshot: Snapshot, run: readonly Item[], { id, shrunken, isShownLater }: DigestOptions): Plan {
  const { ledger } = snapshot
  if (run.length === 1 && blocksIn(run)[0]?.shrunken) return emptyPlan()
  const messages = run.flatMap((item) => messagesOf(snapshot, item))
  const { editedLines } = createTimeline(snapshot.conversation)
  const summary = shrunken
    ? shrunkenDigest(messages, ledger)
    : digestLines(run, ledger, { isShownLater, editedLines }).join("\n")
  const plan = planBlock(snapshot, run, {
    id,
    origin: "digest",
    topic: describeWork(messages),
    summary,
    ...(shrunken && { shrunken }),
  })
  return plan.freed > 0 ? plan : emptyPlan()
}

/** An image in a prompt is part of the task for as long as that goes on. */
const isAnswered = (snapshot: Snapshot, { message }: Shown, { threshold }: BatchScope): boolean =>
  message.media.length > 0 &&
  message !== snapshot.conversation.findLast(isPrompt) &&
  (threshold > NEED.task || !createRetention(snapshot).inCurrentTask(message))

/** Never in a routine batch: only a full window takes any of the user's words. */
export const mayShorten = (
  snapshot: Snapshot,
  item: Shown,
  { threshold, protection }: Pick<BatchScope, "threshold" | "protection">,
): boolean =>
  hasPaste(item) &&
  !protection.message(item.message) &&
  threshold > (item.message === createTimeline(snapshot.conversation).instruction ? NEED.task : NEED.oldPaste)
