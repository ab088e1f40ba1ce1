// A scripted model on loopback. It records every request and enforces the window of the model that it names.
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { invalid, textOf, tokensOf } from "./chat.js"

// In opencode 2 a compaction request carries the session's tools too, and its reply needs a template heading.
const COMPACTION = /<template>\n## Objective|required summary template/
const SIDE_REPLY = { text: "## Objective\nSIDE-SUMMARY of earlier work." }

/**
 * `scripts` maps a session id to its coming steps; `side` answers everything else (titles, summaries, subagents).
 * A step is a reply, or a function from the request to one:
 * `{ text, reasoning, tool, args }`, `{ calls: [{ id?, tool, args }] }`, or `{ status }` for an HTTP failure.
 */
export async function startProvider({ models, density = 1 }) {
  const provider = { requests: [], scripts: new Map(), side: () => SIDE_REPLY }
  let callCount = 0

  function record(headers, body) {
    const session = headers["x-opencode-session-id"] ?? headers["x-session-affinity"]
    const hasShell = (body.tools ?? []).some((tool) => ["bash", "shell"].includes(tool.function.name))
    const request = {
      session,
      body,
      model: body.model,
      messages: body.messages,
      at: performance.now(),
      main: hasShell && provider.scripts.has(session) && !COMPACTION.test(textOf(body.messages.at(-1))),
      text: body.messages.map(textOf).join("\n"),
      tokens: Math.ceil(density * tokensOf([body.messages, body.tools ?? []])),
      invalid: invalid(body.messages),
    }
    provider.requests.push(request)
    return request
  }

  async function replyTo(request) {
    const step = request.main ? (provider.scripts.get(request.session).shift() ?? { text: "done" }) : provider.side
    try {
      return typeof step === "function" ? await step(request) : step
    } catch (error) {
      request.invalid = `the script could not answer: ${error.message}`
      return { status: 400 }
    }
  }

  const server = createServer(async (incoming, response) => {
    const request = record(incoming.headers, await json(incoming))
    const refuse = (status, message, code) =>
      response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify({ error: { message, code } }))
    const { window } = models[request.model]
    if (request.tokens > window) {
      request.overflow = true
      return refuse(400, `This model's maximum context length is ${window} tokens.`, "context_length_exceeded")
    }
    const reply = await replyTo(request)
    if (reply.status) return refuse(reply.status, "scripted failure")

    const calls = reply.calls ?? (reply.tool ? [reply] : [])
    const delta = { role: "assistant", content: reply.text ?? "", reasoning_content: reply.reasoning }
    if (calls.length) {
      delta.tool_calls = calls.map(({ id, tool, args }, index) => ({
        index,
        id: id ?? `call_${++callCount}`,
        type: "function",
        function: { name: tool, arguments: JSON.stringify(args) },
      }))
    }
    request.output = tokensOf(delta)
    const usage = { prompt_tokens: request.tokens, completion_tokens: request.output }
    const send = (choice, extra) =>
      response.write(`data: ${JSON.stringify({ id: "c", model: request.model, choices: [choice], ...extra })}\n\n`)
    response.writeHead(200, { "content-type": "text/event-stream" })
    send({ index: 0, delta })
    send({ index: 0, delta: {}, finish_reason: calls.length ? "tool_calls" : "stop" }, { usage })
    response.end("data: [DONE]\n\n")
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  provider.url = `http://127.0.0.1:${server.address().port}/v1`
  provider.close = () => {
    server.closeAllConnections()
    server.close()
  }
  return provider
}
