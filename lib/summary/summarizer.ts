import { withoutRefTags } from "../conversation/markers.ts"
import type { EstimatedTokens } from "../conversation/tokens.ts"
import { lengthFor } from "../conversation/tokens.ts"
import type { Calibration } from "../cost/calibration.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import { summarizerPrompt } from "../prompts.ts"
import { clip } from "../text/clip.ts"
import { errorMessage } from "../text/format.ts"
import { withDroppedFacts } from "./facts.ts"
import { extract, type Source, split } from "./source.ts"

export interface SummaryJob {
  source: Source
  /** For the summary and the facts added back to it. */
  budget: EstimatedTokens
  calibration: Calibration
  /** Tried in order. With none left, the summary is an extract. */
  models: readonly Model[]
  /** One call with no tools. Rejects on an error or a time-out. */
  ask(model: Model, prompt: string): Promise<string>
  signal: AbortSignal
}

export interface Summary {
  text: string
  origin: "summarizer" | "extract"
  errors: string[]
}

/** The rest of the budget is for the facts that the text dropped. */
const TEXT_SHARE = 0.7
/** For the element that wraps a summary. */
const WRAPPER_TOKENS = 50
/** Of the model's window. The rest holds the instructions, the previous summary and the reply. */
const INPUT_SHARE = 0.6
const ASSUMED_WINDOW = 32_000
/** A backlog larger than this many calls is cut to its newest part, so that one request never waits on dozens. */
const MOST_CALLS = 8

export async function summarize(job: SummaryJob): Promise<Summary> {
  const { source, budget } = job
  const errors: string[] = []
  const finish = (text: string, origin: Summary["origin"]): Summary => {
    const everything = [source.previous, ...source.entries].join("\n")
    return { text: withDroppedFacts(text, everything, budget * (1 - TEXT_SHARE) - WRAPPER_TOKENS), origin, errors }
  }
  for (const model of job.models) {
    try {
      return finish(await update(job, model), "summarizer")
    } catch (error) {
      job.signal.throwIfAborted()
      errors.push(`${model.name}: ${errorMessage(error)}`)
    }
  }
  return finish(extract(source, budget * TEXT_SHARE), "extract")
}

async function update({ source, budget, calibration, ask }: SummaryJob, model: Model): Promise<string> {
  const textBudget = budget * TEXT_SHARE
  const input = toEstimatedTokens(calibration, (model.compactsAt || ASSUMED_WINDOW) * INPUT_SHARE) - textBudget
  const pieces = split(source.entries, Math.max(500, Math.floor(input)))
  const skipped = pieces.splice(0, Math.max(0, pieces.length - MOST_CALLS))
  let summary = skipped.length ? extract({ ...source, entries: skipped }, textBudget) : source.previous
  for (const piece of pieces.length ? pieces : [""]) {
    const reply = withoutRefTags(await ask(model, summarizerPrompt(summary, piece, textBudget))).trim()
    if (!reply) throw new Error("the reply was empty")
    summary = clip(reply, lengthFor(reply, textBudget))
  }
  return summary
}
