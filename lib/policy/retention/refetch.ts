// Notices when the model fetches back what we took, which is how it tells us that we were wrong.

import { type Call, filesShown, is, isOurs } from "../../conversation/call.ts"
import { isStep, type Message } from "../../conversation/message.ts"
import { callSlot, callStub, isRefetch } from "../../ledger/ledger.ts"
import type { Rendering } from "../../pipeline/render.ts"
import { type Item, isShown } from "../../pipeline/view.ts"
import { REFETCH } from "../tuning.ts"
import { namesUsed, quotedLines, STARVED_AT_NAMES, shows, TOLERATED_MISSING_SHARE } from "./uses.ts"

/** What a read, `cat -n` or a search puts before a line. */
const LINE_PREFIX = /^\s*(?:Line |[^\s:]+[:-])?\d+[:\t-]\s?/

/** The slots of the calls in `step` that brought back something that had left the view, by whichever tool. */
export function findRefetches({ conversation, view, coverage, ledger }: Rendering, step: Message): number[] {
  const taken: Call[] = []
  for (const message of conversation.slice(0, conversation.lastIndexOf(step)).slice(-REFETCH.messagesSearched)) {
    const hidden = coverage.hidden.has(message.key)
    if (!hidden && !ledger.decisions.stubs.has(message.key)) continue
    taken.push(...message.calls.filter((_, index) => hidden || callStub(ledger, message, index)?.output !== undefined))
  }
  const visible = view.flatMap((item) => (item.message === step ? [] : resultTexts(item)))
  return step.calls.flatMap((call, index) => {
    if (call.failed || is(call, "change", "todo", "compress")) return []
    return is(call, "recall") || repeatsTaken(call, taken, visible) ? callSlot(index) : []
  })
}

/** A digest quotes only a few lines of a result, so it does not count as showing it. */
const resultTexts = (item: Item): string[] =>
  isShown(item) ? item.calls.map(({ call, output }) => (output === undefined ? call.output : "")) : []

function repeatsTaken(call: Call, taken: readonly Call[], visible: readonly string[]): boolean {
  if (call.media.length) return taken.some(({ media }) => media[0]?.url === call.media[0]?.url)
  if (isExactRepeat(call, taken, visible)) return true
  // A build that is run again prints many of the same lines, but was not run to see them.
  const isRerun = (earlier: Call): boolean =>
    is(call, "shell") &&
    !filesShown(call).length &&
    earlier.signature === call.signature &&
    earlier.output !== call.output
  const samples = sampleLines(call.output)
  const isLost = (line: string): boolean =>
    taken.findLast((earlier) => earlier.output.includes(line) && !isRerun(earlier)) !== undefined &&
    !visible.some((text) => text.includes(line))
  // Most results are new, and each miss is a scan of all that was taken, so stop once a majority is out of reach.
  let misses = 0
  for (const line of samples) if (!isLost(line) && ++misses * 2 >= samples.length) return false
  return samples.length > 0
}

/** Logs and generated files share most of their lines, so a sample of one may well be in view in another. */
const isExactRepeat = ({ output }: Call, taken: readonly Call[], visible: readonly string[]): boolean =>
  output.length >= REFETCH.longestLine &&
  taken.some((earlier) => earlier.output === output) &&
  !visible.includes(output)

function sampleLines(output: string): string[] {
  const lines = Array.from({ length: REFETCH.sampledLines }, (_, index) => {
    const middle = Math.floor((output.length * (index + 0.5)) / REFETCH.sampledLines)
    const start = Math.max(output.lastIndexOf("\n", middle) + 1, middle - REFETCH.longestLine)
    const rows = output.slice(start, start + 4 * REFETCH.longestLine).split("\n")
    return rows.map((row) => row.replace(LINE_PREFIX, "").trim()).find(({ length }) => length >= REFETCH.shortestLine)
  })
  return [...new Set(lines.flatMap((line) => line?.slice(0, REFETCH.longestLine) ?? []))]
}

/**
 * The last step but one, if it fetched the very result that we had taken and the last step would have been starved or
 * blind without it. With no plugin too, models read a file again once it has changed, so no other read counts as ours.
 */
export function neededRefetch({ conversation, view, ledger }: Rendering): Message | undefined {
  const [before, last] = conversation.slice(-2)
  if (!before || !last || !isStep(last) || before.calls.some(isOurs)) return undefined
  const isRepeat = ({ output }: Call): boolean =>
    conversation.some((message) => message !== before && message.calls.some((call) => call.output === output))
  const fetched = before.calls.filter((call, index) => isRefetch(ledger, before, index) && isRepeat(call))
  if (!fetched.length) return undefined
  const rest = view.filter(({ message }) => message !== before && message !== last)
  const wasLost = (text: string): boolean => fetched.some(({ output }) => output.includes(text)) && !shows(rest, text)
  const isBlind = (lines: string[]): boolean => lines.filter(wasLost).length > lines.length * TOLERATED_MISSING_SHARE
  const isNeeded =
    last.calls.map(quotedLines).some(isBlind) || namesUsed(last).filter(wasLost).length >= STARVED_AT_NAMES
  return isNeeded ? before : undefined
}
