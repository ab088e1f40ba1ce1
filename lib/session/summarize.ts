import { tokensOf } from "../conversation/tokens.ts"
import type { Pass } from "../ledger/entries.ts"
import type { SummaryOrder } from "../policy/escalation.ts"
import type { Model } from "../policy/model.ts"
import type { Scene } from "../policy/scene.ts"
import { isStalled, rests } from "../policy/waiting.ts"
import { SUMMARIZER_SYSTEM } from "../summary/prompts.ts"
import { sourceOf } from "../summary/source.ts"
import { type Summary, summarize } from "../summary/summarizer.ts"
import { oneLine } from "../text/clip.ts"
import { unless, within } from "./host.ts"
import { warnOnce } from "./notices.ts"
import { modelOf } from "./observe.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

type Outcome = Pick<Pass, "summarizerFailed" | "chosenModelFailed">

/** Rejects once `signal` fires, so that a late summary is never used. */
export async function writeSummary(
  runtime: Runtime,
  session: Session,
  scene: Scene,
  { items, budget }: SummaryOrder,
  signal: AbortSignal,
): Promise<Summary & { outcome: Outcome }> {
  signal.throwIfAborted()
  const models = await modelsFor(runtime, session, scene)
  const summary = await summarize({
    source: sourceOf(items, scene.ledger),
    budget,
    density: scene.gauge.density,
    models,
    ask: (model, prompt) => ask(runtime, session, model, prompt, signal),
    signal,
  })
  signal.throwIfAborted()
  const { origin, errors } = summary
  runtime.log(session.id, "summary", { origin, asked: models.map(({ name }) => name), failures: errors.length })
  if (errors.length) {
    const instead = origin === "extract" ? "An extract stands in" : "The session's model stood in"
    warnOnce(runtime, session, "summarizer", `the summariser failed (${oneLine(errors.join("; "), 300)}). ${instead}.`)
  }
  const summarizerFailed = models.length ? origin === "extract" : undefined
  const chosenModelFailed = models.length > 1 ? errors.length > 0 : undefined
  return { ...summary, outcome: { summarizerFailed, chosenModelFailed } }
}

/** Only ever models that the user chose. */
async function modelsFor(runtime: Runtime, session: Session, { config, ledger, model }: Scene): Promise<Model[]> {
  const { enabled, model: chosen } = config.summarizer
  if (!enabled || rests(ledger, "summarizerFailed") || isStalled(ledger)) return []
  if (!chosen || chosen === model.name || rests(ledger, "chosenModelFailed")) return [model]
  return [await modelOf(runtime, session, chosen), model]
}

/** Timers overflow at 2^31 ms, and then fire at once. */
const LONGEST_WAIT_MS = 2 ** 31 - 1

async function ask(
  runtime: Runtime,
  session: Session,
  model: Model,
  prompt: string,
  turn: AbortSignal,
): Promise<string> {
  const call = new AbortController()
  const patience = Math.min(LONGEST_WAIT_MS, runtime.config.summarizer.timeoutSeconds * 1000)
  try {
    const completion = { sessionID: session.id, model, system: SUMMARIZER_SYSTEM, prompt, signal: call.signal }
    const { text, usd } = await within(patience, unless(turn, runtime.host.complete(completion)))
    const [input, output] = [tokensOf(SUMMARIZER_SYSTEM + prompt), tokensOf(text)]
    const estimate = (input * model.prices.input + output * model.prices.output) / 1e6
    session.journal.append({ type: "spend", usd: usd ?? estimate, tokens: input + output })
    return text
  } catch (error) {
    call.abort()
    throw error
  }
}
