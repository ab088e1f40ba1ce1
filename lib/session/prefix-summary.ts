// A summary that is asked for on top of the session's cached prefix, where its source costs a fraction to read.

import { estimateTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { pricesAt } from "../cost/model.ts"
import { afterSending, callOnPrefix, priceCall, weighCall } from "../cost/prefix.ts"
import type { Item, View } from "../pipeline/view.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { ON_PREFIX } from "../policy/tuning.ts"
import { promptInView } from "../summary/in-view.ts"
import { recordTokens, type Summary, type SummaryJob, summaryFrom } from "../summary/summarizer.ts"
import type { PrefixReply, Repeatable, SentRequest } from "./host.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"
import { withinPatience } from "./timeouts.ts"

export function noteSent(session: Session, view: View, request: Repeatable): void {
  const { lastSent, ledger } = session
  const wasWarm = lastSent?.frame === request.frame && !ledger.requests.at(-1)?.forecast?.cold
  session.lastSent = { ...request, ...afterSending(view, wasWarm ? lastSent : undefined) }
}

/** Undefined if that would not be cheaper than sending the record, or has failed. Rejects only once the job's signal fires. */
export async function summarizeOnPrefix(
  runtime: Runtime,
  session: Session,
  snapshot: Snapshot,
  { job, items, sent }: { job: SummaryJob; items: readonly Item[]; sent?: SentRequest },
): Promise<Summary | undefined> {
  const { model, view, calibration, limits, config } = snapshot
  if (!sent || job.models[0]?.name !== model.name || session.ledger.prefixFailed.has(model.name)) return undefined
  const length = view.findLastIndex((item) => items.includes(item)) + 1
  const prompt = promptInView(job, items, snapshot)
  const call = callOnPrefix(snapshot, sent, { length, prompt: estimateTokens(prompt), now: runtime.now() })
  const complete = sent.upTo(length)
  if (!call || !complete || call.size + toProviderTokens(calibration, job.budget) > limits.ceiling) return undefined
  const asRecord = { size: toProviderTokens(calibration, recordTokens(job)), cached: 0 }
  if (priceCall(snapshot, call) > priceCall(snapshot, asRecord) * ON_PREFIX.shareOfPrice) return undefined

  const giveUp = (reason: string): void => {
    session.journal.append({ type: "prefixFailed", model: model.name })
    runtime.log(session.id, "no more summaries on the prefix", { reason })
  }
  try {
    const ask = (signal: AbortSignal): Promise<PrefixReply> =>
      complete({ sessionID: session.id, model, prompt, signal })
    const { text, cutOff, calledTool, cached = call.cached } = await withinPatience(config, ask, job.signal)
    const [prices, output] = [pricesAt(model, call.size), estimateTokens(text)]
    const input = weighCall(snapshot, { size: call.size, cached: Math.min(cached, call.size) })
    const usd = (input * prices.input + output * prices.output) / 1e6
    session.journal.append({ type: "spend", usd, tokens: call.size + output })
    if (cutOff || calledTool) throw new Error("the reply is not a whole summary")
    const summary = summaryFrom(job, text)
    if (cached < call.cached * ON_PREFIX.shareCached) giveUp("the cache did not hold it")
    return summary
  } catch {
    job.signal.throwIfAborted()
    giveUp("it gave no summary")
    return undefined
  }
}
