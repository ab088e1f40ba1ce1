import type { Config } from "../config/schema.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import { toEstimatedTokens } from "../cost/calibration.ts"
import type { Model } from "../cost/model.ts"
import type { PreparedSummary } from "../ledger/entries.ts"
import { messagesOf } from "../policy/blocks.ts"
import { summaryAhead } from "../policy/emergency/ahead.ts"
import { isCoolingDown, isStalled } from "../policy/emergency/cooldown.ts"
import type { SummaryRequest } from "../policy/emergency/escalation.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { ORIGINALS_PER_SUMMARY } from "../policy/tuning.ts"
import { SUMMARIZER_SYSTEM } from "../prompts.ts"
import { collectSource } from "../summary/source.ts"
import { type SummaryJob, summarize } from "../summary/summarizer.ts"
import { oneLine } from "../text/clip.ts"
import { warnOnce } from "./notices.ts"
import { summarizeOnPrefix } from "./prefix-summary.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { loadModel } from "./snapshot.ts"
import { withinPatience } from "./timeouts.ts"

/** Starts the summary that an emergency batch is about to need. Nothing waits for it, and it never rejects. */
export function prepareSummary(runtime: Runtime, session: Session, snapshot: Snapshot): void {
  const request = !session.preparing && mayAskModel(snapshot) && summaryAhead(snapshot)
  if (!request) return
  const messages = request.items.flatMap((item) => messagesOf(snapshot, item)).map(({ key }) => key)
  const stop = new AbortController()
  const done = writeSummary(runtime, session, snapshot, request, stop.signal)
    .then((summary) => session.journal.append({ type: "prepared", summary: { ...summary, messages } }))
    // The batch then writes its own.
    .catch(() => undefined)
    .finally(() => {
      session.preparing = undefined
    })
  session.preparing = { done, stop }
}

const mayAskModel = ({ config, ledger }: Snapshot): boolean =>
  config.summarizer.enabled && !isCoolingDown(ledger, "summarizerFailed") && !isStalled(ledger)

/** Rejects once `signal` fires, so that a late summary is never used. */
export async function writeSummary(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  { items, budget }: SummaryRequest,
  signal: AbortSignal,
): Promise<Omit<PreparedSummary, "messages">> {
  signal.throwIfAborted()
  // Read at once: a summary that is written ahead must not build on the request that is only now going out.
  const sent = session.lastSent
  const models = await modelsFor(runtime, session, snapshot)
  const job: SummaryJob = {
    source: collectSource(items, snapshot),
    instructions: runtime.prompts.summarizer,
    mostOriginals: Math.min(
      toEstimatedTokens(snapshot.calibration, snapshot.config.summarizer.maxInputTokens),
      budget * ORIGINALS_PER_SUMMARY,
    ),
    budget,
    calibration: snapshot.calibration,
    models,
    ask: (model, prompt) => ask(runtime, session, { model, prompt, config: snapshot.config }, signal),
    signal,
  }
  const summary = (await summarizeOnPrefix(runtime, session, snapshot, { job, items, sent })) ?? (await summarize(job))
  signal.throwIfAborted()
  const { text, origin, errors } = summary
  runtime.log(session.id, "summary", { origin, asked: models.map(({ name }) => name), failures: errors.length })
  if (errors.length) {
    const instead = origin === "extract" ? "An extract stands in" : "The session's model stood in"
    warnOnce(runtime, session, "summarizer", `the summariser failed (${oneLine(errors.join("; "), 300)}). ${instead}.`)
  }
  const summarizerFailed = models.length ? origin === "extract" : undefined
  const chosenModelFailed = models.length > 1 ? errors.length > 0 : undefined
  return { text, origin, outcome: { summarizerFailed, chosenModelFailed } }
}

/** Only ever models that the user chose. */
async function modelsFor(runtime: Runtime, session: Session, snapshot: Snapshot): Promise<Model[]> {
  const { config, ledger, model } = snapshot
  const chosen = config.summarizer.model
  if (!mayAskModel(snapshot)) return []
  if (!chosen || chosen === model.name || isCoolingDown(ledger, "chosenModelFailed")) return [model]
  return [await loadModel(runtime, session, chosen), model]
}

async function ask(
  runtime: Runtime,
  session: Session,
  { model, prompt, config }: { model: Model; prompt: string; config: Config },
  turn: AbortSignal,
): Promise<string> {
  const completion = { sessionID: session.id, model, system: SUMMARIZER_SYSTEM, prompt }
  const { text, usd, cutOff } = await withinPatience(
    config,
    (signal) => runtime.host.complete({ ...completion, signal }),
    turn,
  )
  const [input, output] = [estimateTokens(SUMMARIZER_SYSTEM + prompt), estimateTokens(text)]
  const estimate = (input * model.prices.input + output * model.prices.output) / 1e6
  session.journal.append({ type: "spend", usd: usd ?? estimate, tokens: input + output })
  if (cutOff) throw new Error("the reply was cut off before its end")
  return text
}
