import { defuse, withoutRefTags } from "../conversation/markers.ts"
import { type EstimatedTokens, estimateTokens, lengthFor } from "../conversation/tokens.ts"
import { type Calibration, toEstimatedTokens } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import { type SummarizerInput, summarizerPrompt } from "../prompts.ts"
import { clip, oneLine } from "../text/clip.ts"
import { thoseThatFit } from "../text/fit.ts"
import { errorMessage } from "../text/format.ts"
import { isSummary } from "./acceptance.ts"
import { extract, lineTokens, type SummarySource, split } from "./source.ts"

export interface SummaryJob {
  source: SummarySource

  budget: EstimatedTokens
  /** What to write, and how much of the originals one call may be given. */
  instructions: string
  mostOriginals: EstimatedTokens
  calibration: Calibration
  /** Tried in order. With none left, the summary is an extract. */
  models: readonly Model[]
  /** One call with no tools. Rejects on an error, a time-out or a reply that was cut off. */
  ask(model: Model, prompt: string): Promise<string>
  signal: AbortSignal
}

export interface Summary {
  text: string
  origin: "summarizer" | "extract"
  errors: string[]
}

/** A model gets less than the budget, so that an extract can hold all that it wrote and the latest entries too. */
const TEXT_SHARE = 0.7
/** For the element that wraps a summary. */
const WRAPPER_TOKENS = 50
/** Of the model's window. The rest holds the instructions, the previous summary and the reply. */
const INPUT_SHARE = 0.6
const ASSUMED_WINDOW = 32_000
/** A backlog larger than this many calls is cut to its newest part, so that one request never waits on dozens. */
const MOST_CALLS = 8

export const textBudgetOf = ({ budget }: SummaryJob): EstimatedTokens => budget * TEXT_SHARE

export async function summarize(job: SummaryJob): Promise<Summary> {
  const errors: string[] = []
  for (const model of job.models) {
    try {
      return { text: await update(job, model), origin: "summarizer", errors }
    } catch (error) {
      job.signal.throwIfAborted()
      errors.push(`${model.name}: ${errorMessage(error)}`)
    }
  }
  return { text: extract(job.source, job.budget - WRAPPER_TOKENS), origin: "extract", errors }
}

const wholeInput = ({ source, mostOriginals }: SummaryJob): SummarizerInput => ({
  previous: source.previous,
  record: source.entries.join("\n"),
  originals: asManyAsFit(source.originals, mostOriginals),
  sample: source.sample,
})

/** About what `summarize` sends. */
export const recordTokens = (job: SummaryJob): EstimatedTokens =>
  estimateTokens(summarizerPrompt(wholeInput(job), job.instructions, textBudgetOf(job)))

/** For a reply that a model wrote from the whole source, which it had some other way. Throws if that is no summary. */
export const summaryFrom = (job: SummaryJob, reply: string): Summary => ({
  text: accepted(job, wholeInput(job), reply),
  origin: "summarizer",
  errors: [],
})

function accepted(job: SummaryJob, given: SummarizerInput, raw: string): string {
  const reply = withoutRefTags(raw).trim()
  if (!reply) throw new Error("the reply was empty")
  if (!isSummary(reply, given, job.instructions)) throw new Error(`its reply was no summary: "${oneLine(reply, 60)}"`)
  return clipSections(reply, lengthFor(reply, textBudgetOf(job)))
}

async function update(job: SummaryJob, model: Model): Promise<string> {
  const { source, calibration, instructions, mostOriginals, ask } = job
  const textBudget = textBudgetOf(job)
  const input = toEstimatedTokens(calibration, (model.compactsAt || ASSUMED_WINDOW) * INPUT_SHARE) - textBudget
  const pieces = split(source.entries, Math.max(500, Math.floor(input)))
  const skipped = pieces.splice(0, Math.max(0, pieces.length - MOST_CALLS))
  let summary = skipped.length ? extract({ ...source, entries: skipped }, textBudget) : source.previous
  for (const [index, record] of (pieces.length ? pieces : [""]).entries()) {
    const room = index >= pieces.length - 1 ? Math.min(mostOriginals, input - estimateTokens(record)) : 0
    const given = {
      previous: index > 0 ? defuse(summary) : summary,
      record,
      sample: source.sample,
      originals: asManyAsFit(source.originals, room),
    }
    const prompt = summarizerPrompt(given, instructions, textBudget)
    summary = accepted(job, given, await ask(model, prompt))
  }
  return summary
}

export const asManyAsFit = (texts: readonly string[], tokens: EstimatedTokens): string =>
  thoseThatFit(texts, tokens, lineTokens).join("\n")

/** Shortens the longest sections, so that the last, which says what is open, is not the one to go. */
function clipSections(text: string, length: number): string {
  if (text.length <= length) return text
  const sections = text.split(/\n(?=## )/)
  const lengths = sections.map((section) => section.length + 1).sort((a, b) => a - b)
  let [room, share] = [length, length]
  for (const [index, size] of lengths.entries()) {
    share = Math.floor(room / (lengths.length - index))
    if (size > share) break
    room -= size
  }
  return clip(sections.map((section) => clip(section, share - 1)).join("\n"), length)
}
