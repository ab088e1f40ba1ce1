import { closedAtCuts, correctionElement, markupLines } from "../conversation/markers.ts"
import { requestIn } from "../conversation/passages.ts"
import { type EstimatedTokens, estimateTokens, lengthFor } from "../conversation/tokens.ts"
import { summaryMarkup } from "../pipeline/inject.ts"
import type { Rendering } from "../pipeline/render.ts"
import { blocksIn, type Item, isShown } from "../pipeline/view.ts"
import { clip, clipMiddle, oneLine, slice } from "../text/clip.ts"
import { firstThatFit } from "../text/fit.ts"
import { digestLines } from "./digest.ts"
import { rankOriginals } from "./originals.ts"

/** What a summary is made from, as markup: the summary that it updates, and what has happened since, oldest first. */
export interface SummarySource {
  previous: string
  entries: string[]
  /** The results that the entries give only in part, the most useful first. */
  originals: string[]
  /** A few of the user's own words, which show their language. */
  sample: string
}

const SAMPLE_LENGTH = 160

export function collectSource(items: readonly Item[], { conversation, ledger, coverage }: Rendering): SummarySource {
  const previous: string[] = []
  const entries: string[] = []
  for (const item of items) {
    if (isShown(item)) entries.push(...digestLines([item], ledger))
    else if (item.block?.origin === "digest") entries.push(...markupLines(item.block.summary))
    else if (item.block?.origin === "summarizer" || item.block?.origin === "extract")
      previous.push(summaryMarkup(item.block))
    else if (item.block) entries.push(summaryMarkup(item.block))
    else if (item.piece) entries.push(item.text)
    for (const note of blocksIn([item])[0]?.notes ?? []) entries.push(correctionElement("the record so far", note))
  }
  // Not what lies under a summary: the model or the summariser has said already what of that matters.
  const messages = items.flatMap((item) =>
    isShown(item) ? item.message : (item.block?.origin === "digest" && coverage.members(item.block.id)) || [],
  )
  const inShrunken = new Set(blocksIn(items).flatMap(({ id, shrunken }) => (shrunken && coverage.members(id)) || []))
  const sample = oneLine(conversation.map(requestIn).find(Boolean) ?? "", SAMPLE_LENGTH)
  return { previous: previous.join("\n\n"), entries, sample, originals: rankOriginals(messages, ledger, inShrunken) }
}

/** The entries in pieces of at most `tokens` each. */
export function split(entries: readonly string[], tokens: number): string[] {
  const text = entries.join("\n")
  const pieces: string[] = []
  for (let start = 0; start < text.length; ) {
    const most = slice(text, start, start + tokens * 4)
    const fitting = estimateTokens(most) > tokens ? slice(most, 0, lengthFor(most, tokens)) : most
    const lineEnd = start + fitting.length < text.length ? fitting.lastIndexOf("\n") + 1 : 0
    const piece = lineEnd > fitting.length / 2 ? fitting.slice(0, lineEnd) : fitting
    pieces.push(piece)
    start += piece.length
  }
  return closedAtCuts(pieces)
}

export const lineTokens = (line: string): EstimatedTokens => estimateTokens(line) + 1

const ENTRY_LENGTH = 400
/** Room for all that a model wrote last time, which is worth more than any extract. */
const PREVIOUS_SHARE = 0.85

/** A summary with no model: the previous one, and both ends of as many of the latest entries as fit. */
export function extract({ previous, entries }: Pick<SummarySource, "previous" | "entries">, budget: number): string {
  const [earlier = ""] = closedAtCuts([clip(previous, lengthFor(previous, budget * PREVIOUS_SHARE))])
  const latestFirst = entries.map((entry) => clipMiddle(entry, ENTRY_LENGTH)).reverse()
  const kept = firstThatFit(latestFirst, budget - estimateTokens(earlier), lineTokens).reverse()
  const gap = kept.length < entries.length ? "[…]" : ""
  return [earlier, gap, ...kept].filter(Boolean).join("\n")
}
