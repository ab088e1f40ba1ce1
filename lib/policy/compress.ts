// Turns the ranges of a compress call into a batch. Its errors are written for the model.

import { type Call, is } from "../conversation/call.ts"
import { withoutRefTags } from "../conversation/markers.ts"
import { isPrompt, isStep, type Message } from "../conversation/message.ts"
import { blockRef, parseRef } from "../conversation/refs.ts"
import { type Block, refFor, refNumber } from "../ledger/ledger.ts"
import { placeRef, placesIn } from "../ledger/places.ts"
import { activeBlocks } from "../pipeline/sync.ts"
import { blocksIn, type Item, isShown, viewTokens } from "../pipeline/view.ts"
import { oneLine } from "../text/clip.ts"
import { listSome } from "../text/format.ts"
import { addUnder, distinct } from "../text/values.ts"
import { messageIndex, planBlock } from "./blocks.ts"
import { addTo, emptyPlan, type Plan } from "./plan.ts"
import { assess } from "./retention/assess.ts"
import { REACH } from "./retention/classes.ts"
import type { Snapshot } from "./snapshot.ts"
import { planStubs, type StubReason } from "./stubs.ts"

export interface CompressArguments {
  topic: string
  content: { startId: string; endId: string; topic: string; summary: string }[]
}

/** Positions in the conversation, both included. */
interface Range {
  from: number
  to: number
  name: string
  topic: string
  summary: string
}

/** `stayed` names what lay within the ranges and is still in view, each with its reason. */
export function planCompress(snapshot: Snapshot, { content }: CompressArguments): Plan & { stayed: string[] } {
  const plan = emptyPlan()
  // Models often end one range where the next begins; what they share goes to the first.
  const taken = new Set<Item>()
  for (const range of merged(content.map((item) => resolve(snapshot, item)))) {
    const items = snapshot.view.filter((item) => !taken.has(item) && isWithin(snapshot, item, range))
    for (const item of items) taken.add(item)
    addTo(plan, planRange(snapshot, range, items, snapshot.ledger.nextBlock + plan.blocks.length))
  }
  // A refused call that is now sent again would hold the same summary a second time.
  for (const item of snapshot.view.filter(isShown).filter((item) => !taken.has(item))) {
    addTo(
      plan,
      planStubs(snapshot, item, (call) => (is(call, "compress") && call.failed ? "failed" : undefined)),
    )
  }
  return { ...plan, stayed: whatStays(snapshot, [...taken]) }
}

function whatStays(snapshot: Snapshot, items: readonly Item[]): string[] {
  const byReason = new Map<string, string[]>()
  for (const place of items.filter(isShown).flatMap(({ message }) => placesIn(message))) {
    const reason = assess(snapshot).whyKeptFromCompress(place)
    if (reason) addUnder(byReason, reason, placeRef(snapshot.ledger, place))
  }
  // The reasons are worded for the user.
  const forModel = (reason: string): string => reason.replace(/\byour\b/g, "the user's").replace(/\byou\b/g, "the user")
  return [...byReason].map(([reason, refs]) => `${listSome(distinct(refs), 6)} (${forModel(reason)})`)
}

function resolve(snapshot: Snapshot, { startId, endId, topic, summary }: CompressArguments["content"][number]): Range {
  const ends = [...locate(snapshot, startId), ...locate(snapshot, endId)].map((message) =>
    messageIndex(snapshot, message),
  )
  const from = ends.reduce((a, b) => Math.min(a, b))
  let to = ends.reduce((a, b) => Math.max(a, b))
  // A plain reply shows no ref, so it goes with the message that it answers.
  const [last, next] = [snapshot.conversation[to], snapshot.conversation[to + 1]]
  if (snapshot.config.compress.mode === "range" && last?.role === "user" && next && isStep(next) && !next.calls.length)
    to++
  return { from, to, name: oneLine([...new Set([startId, endId])].join("-"), 40), topic, summary }
}

function locate(snapshot: Snapshot, id: string): readonly Message[] {
  const { conversation, ledger, coverage } = snapshot
  const ref = parseRef(id)
  const standing = ref?.kind === "block" && coverage.states.get(ref.block) !== "undone"
  const found = standing
    ? coverage.members(ref.block)
    : conversation.filter((message) => ref?.kind === "message" && refNumber(ledger, message) === ref.message)
  if (!found.length) throw new Error(`${oneLine(id, 40)} is not in the conversation. ${whatWorks(snapshot)}`)
  return found
}

function whatWorks(snapshot: Snapshot): string {
  const labelled = snapshot.view
    .filter(isShown)
    .filter(({ message }) => (message.role === "user" && !message.checkpoint) || message.calls.length > 0)
    .map(({ message }) => refFor(snapshot.ledger, message))
  const blocks = activeBlocks(snapshot.coverage)
    .map(({ id }) => id)
    .sort((a, b) => a - b)
    .slice(-8)
    .map(blockRef)
  const span = labelled.length ? `Use refs in view, from ${labelled[0]} to ${labelled.at(-1)}` : "No message is in view"
  return blocks.length ? `${span}; blocks: ${blocks.join(", ")}.` : `${span}.`
}

/** Two calls of one step are one message, so their summaries become one. */
function merged(ranges: readonly Range[]): Range[] {
  const bySpan = new Map<string, Range>()
  for (const range of ranges) {
    const span = `${range.from}-${range.to}`
    const twin = bySpan.get(span)
    bySpan.set(span, twin ? { ...twin, summary: [...new Set([twin.summary, range.summary])].join("\n") } : range)
  }
  return [...bySpan.values()].sort((a, b) => a.from - b.from)
}

function isWithin(snapshot: Snapshot, item: Item, { from, to }: Range): boolean {
  const messages = isShown(item) ? [item.message] : item.block && snapshot.coverage.members(item.block.id)
  return (
    messages?.every((message) => messageIndex(snapshot, message) >= from && messageIndex(snapshot, message) <= to) ??
    false
  )
}

function planRange(snapshot: Snapshot, range: Range, within: readonly Item[], id: number): Plan {
  const { conversation, coverage } = snapshot
  // The task in hand goes only if the model names it, not because a range happens to run across it.
  const prompt = conversation.findLast(isPrompt)
  const task = prompt !== conversation[range.from] && prompt !== conversation[range.to] ? prompt : undefined
  const { mayCompress, result } = assess(snapshot)
  const stays = (item: Item): boolean => (isShown(item) && item.message === task) || !mayCompress(item)
  const staying = within.filter(stays).filter(isShown)
  const items = within.filter((item) => !stays(item))
  const inner = blocksIn(items)
  if (!items.some(isShown) && inner.length < 2) {
    const why = staying.length
      ? `holds only protected content: ${whatStays(snapshot, staying).join("; ") || "the task in hand"}`
      : "is already compressed"
    throw new Error(`${range.name} ${why}. ${whatWorks(snapshot)}`)
  }

  const inInner = new Set(blocksIn(within).flatMap((block) => coverage.members(block.id)))
  const hidden = conversation
    .slice(range.from, range.to + 1)
    .filter((one) => coverage.hidden.has(one.key) && !inInner.has(one))
  const plan = planBlock(
    snapshot,
    items,
    { id, origin: "model", topic: range.topic, summary: expandSummary(range, inner) },
    hidden,
  )
  if (plan.freed <= 0) {
    const size = viewTokens(items)
    throw new Error(
      `${range.name} is only about ${size} tokens, so this summary saves nothing. Take a wider range, or leave it.`,
    )
  }
  const reasonFor = (call: Call): StubReason | undefined =>
    REACH.compress(result(call)) ? (call.failed ? "failed" : "old") : undefined
  for (const item of staying) addTo(plan, planStubs(snapshot, item, reasonFor))
  return plan
}

function expandSummary({ summary, name }: Range, inner: readonly Block[]): string {
  const unpasted = new Map(inner.map(({ id, summary }) => [id, summary]))
  const text = withoutRefTags(summary)
    .replace(/\(b(\d+)\)|\{block_(\d+)\}/g, (mention, short?: string, long?: string) => {
      const id = Number(short ?? long)
      const pasted = unpasted.get(id) ?? mention
      unpasted.delete(id)
      return pasted
    })
    .trim()
  if (!text) throw new Error(`The summary of ${name} is empty. Write out what happened there.`)
  return text
}
