// The hooks around a call to the provider, through which its reply passes on the way back.

import { isStep } from "../../conversation/message.ts"
import { type ProviderTokens, sum } from "../../conversation/tokens.ts"
import { CAUTIOUS, toProviderTokens } from "../../cost/calibration.ts"
import { hasPruned } from "../../ledger/ledger.ts"
import { learnFromRefusal } from "../../session/refusal.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import type { PluginContext } from "./api.ts"
import type { BackgroundCompactions } from "./background.ts"
import type { Summarizer } from "./summarizer.ts"

const DONE = "data: [DONE]"
/** Longer than the end of a stream from its usage on. */
const STREAM_END = 4000

export async function hookResponses(
  context: PluginContext,
  runtime: Runtime,
  summarizer: Summarizer,
  background: BackgroundCompactions,
): Promise<void> {
  /** Their steps have counts from here on, but those are ours. */
  const uncounted = new WeakSet<Session>()

  await context.session.hook("http.request", ({ sessionID }) => summarizer.beforeRequest(sessionID))

  // The host builds the request anew for a retry, so the turn goes on with fewer images, or without stale thinking.
  await context.session.hook("retry", async (event) => {
    const { sessionID, model, error } = event
    const session = runtime.sessions.peek(sessionID)
    if (!session?.lastGood) return
    const refusal = {
      model: `${model.providerID}/${model.id}`,
      error: `${error.message}\n${error.response?.body ?? ""}`,
      time: runtime.now(),
    }
    if (await learnFromRefusal(runtime, session, session.lastGood.conversation, refusal))
      event.decision = { retry: true, delay: 0 }
  })

  await context.session.hook("http.response", async (event) => {
    const { sessionID, kind, request, response } = event
    if (kind === "generate") event.response = await summarizer.watch(sessionID, response)
    if (kind === "compaction") event.response = background.hold(sessionID, response)
    if (!response.ok || !response.body) return

    const isStream = response.headers.get("content-type")?.includes("event-stream")
    const session = runtime.sessions.peek(sessionID)
    if (kind !== "primary" || !isStream || !request.url.includes("/chat/completions") || !session) return
    if (session.lastGood?.conversation.findLast(isStep)?.reply && !uncounted.has(session)) return
    const size = sizeToReport(session)
    if (!size) return
    uncounted.add(session)
    event.response = new Response(withUsage(response.body, size), response)
  })
}

/**
 * With no count from the provider, this host goes by the size of all that it has stored, and compacts however little we
 * send. So once that comes near, it is told our own estimate of the request.
 */
function sizeToReport({ lastGood, seen }: Session): ProviderTokens | undefined {
  if (!lastGood || !seen) return undefined
  const frame = seen.frame.tokens + lastGood.ledger.mcp.tokens
  const stored = toProviderTokens(CAUTIOUS, frame + sum(lastGood.conversation, ({ tokens }) => tokens))
  const isNear = hasPruned(lastGood.ledger) && stored > lastGood.limits.ceiling / 2
  return isNear ? Math.round(toProviderTokens(CAUTIOUS, frame + lastGood.viewTokens)) : undefined
}

/** Adds a count to a Chat Completions stream that ends without one. */
function withUsage(body: ReadableStream<Uint8Array>, size: ProviderTokens): ReadableStream<Uint8Array> {
  const usage = { choices: [], usage: { prompt_tokens: size, completion_tokens: 0, total_tokens: size } }
  let [sent, partial] = ["", ""]
  const adding = new TransformStream<string, string>({
    transform(chunk, stream) {
      const lines = (partial + chunk).split(/(?<=\n)/)
      partial = lines.at(-1)?.endsWith("\n") ? "" : (lines.pop() ?? "")
      for (const line of lines) {
        if (line.startsWith(DONE) && !/"prompt_tokens"\s*:\s*[1-9]/.test(sent))
          stream.enqueue(`data: ${JSON.stringify(usage)}\n\n`)
        sent = (sent + line).slice(-STREAM_END)
        stream.enqueue(line)
      }
    },
    flush: (stream) => stream.enqueue(partial),
  })
  return body.pipeThrough(new TextDecoderStream()).pipeThrough(adding).pipeThrough(new TextEncoderStream())
}
