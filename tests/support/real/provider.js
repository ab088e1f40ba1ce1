// A scripted model on loopback. It records every request, and refuses what the real provider would.
import { once } from "node:events"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"
import { replyDelta, takesTurns, textOf, tokensOf, withBilledImages } from "./chat.js"

// In opencode 2 a compaction request carries the session's tools too, and its reply needs a template heading.
const COMPACTION = /<template>\n## Objective|required summary template/
const SIDE_REPLY = { text: "## Objective\nSIDE-SUMMARY of earlier work." }

/**
 * `scripts` maps a session id to its coming steps; `side` answers everything else (titles, summaries, subagents).
 * A step is a reply, or a function from the request to one. A reply has any of:
 * - `text` and `reasoning`;
 * - `tool` and `args`, or `calls: [{ id?, tool, args }]`;
 * - `stall: true`, to send all that and never finish;
 * - `cutOff: true`, to end as at the output limit;
 * - `status`, to fail with that HTTP status instead.
 *
 * `usage` gives what a reply reports of its request: `{ input, cached, reasoning }`, or nothing if it does not count.
 */
export async function startProvider({ wire, models, lenient = false }) {
  const provider = {
    requests: [],
    scripts: new Map(),
    side: () => SIDE_REPLY,
    usage: ({ tokens }) => ({ input: tokens }),
  }
  const issued = new Map()
  let callCount = 0

  function record({ headers, url }, bytes) {
    const body = JSON.parse(bytes)
    const session = headers["x-opencode-session-id"] ?? headers["x-session-affinity"]
    const { model, messages, tools } = wire.read(body, url)
    const { tokenRatio = 1 } = models[model]
    const hasShell = tools.includes("bash") || tools.includes("shell")
    const request = {
      serial: provider.requests.length,
      at: performance.now(),
      session,
      headers,
      body,
      bytes: bytes.length,
      model,
      messages,
      tools,
      images: messages.flatMap(({ content }) => content).filter((part) => part?.type === "image_url").length,
      main: hasShell && provider.scripts.has(session) && !COMPACTION.test(textOf(messages.at(-1))),
      text: messages.map(textOf).join("\n"),
      tokens: Math.ceil(tokenRatio * tokensOf([messages.map(withBilledImages), body.tools ?? []])),
    }
    request.invalid = wire.check(request, issued) ?? checkGateway(request, models[model])
    provider.requests.push(request)
    return request
  }

  async function replyTo(request) {
    const step = request.main ? (provider.scripts.get(request.session).shift() ?? { text: "done" }) : provider.side
    try {
      const reply = typeof step === "function" ? await step(request) : step
      const calls = reply.calls ?? (reply.tool ? [reply] : [])
      return {
        ...reply,
        text: reply.text ?? "",
        calls: calls.map(({ id, tool, args }) => ({ id: id ?? `call_${++callCount}`, tool, args })),
      }
    } catch (error) {
      request.invalid = `the script could not answer: ${error.message}`
      return { status: 400 }
    }
  }

  async function answer(incoming, response) {
    const request = record(incoming, await buffer(incoming))
    response.once("close", () => Object.assign(request, { closed: true }))
    const { window, maxImages = Number.POSITIVE_INFINITY } = models[request.model]
    if (request.tokens > window) {
      request.overflow = true
      return refuse(response, 400, wire.overflow(request.tokens, window))
    }
    if (request.images > maxImages) {
      request.tooManyImages = true
      return refuse(response, 400, wire.error(`Too many images in request: ${request.images} > ${maxImages}`))
    }
    if (request.invalid && !lenient) return refuse(response, 400, wire.error(request.invalid))
    const reply = await replyTo(request)
    if (reply.status) return refuse(response, reply.status, wire.error("scripted failure"))

    request.output = tokensOf(replyDelta(reply))
    request.usage = provider.usage(request)
    const { content, ending } = wire.stream(reply, request, issued)
    response.writeHead(200, { "content-type": "text/event-stream" }).write(content.map(serverEvent).join(""))
    if (!reply.stall) response.end(ending.map(serverEvent).join(""))
  }

  const server = createServer((incoming, response) =>
    // A host that is killed in mid-request is no fault; anything else must fail the test run.
    answer(incoming, response).catch((error) => {
      if (error.code !== "ECONNRESET") throw error
    }),
  )
  await once(server.listen(0, "127.0.0.1"), "listening")
  provider.url = `http://127.0.0.1:${server.address().port}/v1`
  provider.close = () => {
    server.closeAllConnections()
    server.close()
  }
  return provider
}

/** What a chat template or a gateway in front of the model refuses, whatever the wire. */
function checkGateway({ messages, bytes }, { alternates, maxBytes = Number.POSITIVE_INFINITY }) {
  if (alternates && !takesTurns(messages)) return "roles must alternate"
  if (bytes > maxBytes) return `a request of ${bytes} bytes is too large`
}

function refuse(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body))
}

function serverEvent(event) {
  const name = event.type ? `event: ${event.type}\n` : ""
  return `${name}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`
}
