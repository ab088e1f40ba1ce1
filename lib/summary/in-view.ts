// Asks for a summary at the end of the very messages that it is of, so that they need not be sent again as a record.

import { defuse } from "../conversation/markers.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import type { Rendering } from "../pipeline/render.ts"
import { type Item, isShown } from "../pipeline/view.ts"
import { SUMMARIZER_SYSTEM, summarizerPrompt } from "../prompts.ts"
import { oneLine } from "../text/clip.ts"
import { collectSource } from "./source.ts"
import { asManyAsFit, type SummaryJob, textBudgetOf } from "./summarizer.ts"

const OPENING_LENGTH = 60

/** The prompt that follows the view up to the last of `items`. The model sees nothing later, so cannot summarise it. */
export function promptInView(job: SummaryJob, items: readonly Item[], rendering: Rendering): string {
  const { view, ledger } = rendering
  const asked = new Set(items)
  const staying = view
    .slice(
      0,
      view.findLastIndex((item) => asked.has(item)),
    )
    .flatMap((item) => (asked.has(item) ? [] : (nameOf(item, ledger) ?? [])))
  const record = [
    "The conversation above, with the summaries in it, which yours replaces.",
    ...(staying.length ? [`These stay in view and are no part of the record: ${staying.join("; ")}.`] : []),
  ].join("\n")
  // The model has the results that are shown whole.
  const abridged = items.filter((item) => !isShown(item) || item.calls.some(({ output }) => output !== undefined))
  const originals = asManyAsFit(collectSource(abridged, rendering).originals, job.mostOriginals)
  const given = { previous: "", record: defuse(record), originals, sample: job.source.sample }
  return [
    `This message is not the user's. For this one reply, leave the task and call no tool. ${SUMMARIZER_SYSTEM}`,
    summarizerPrompt(given, job.instructions, textBudgetOf(job)),
  ].join("\n\n")
}

/** As the model can find it: its own answers and the host's summaries carry no ref. */
function nameOf(item: Item, ledger: Ledger): string | undefined {
  if (!isShown(item)) return undefined
  const { message, texts } = item
  if (message.checkpoint) return texts.some(Boolean) ? "the summary that opens the conversation" : undefined
  if (message.role === "user" || message.calls.length) return refFor(ledger, message)
  return `your answer that begins "${oneLine(texts.join(" "), OPENING_LENGTH)}"`
}
