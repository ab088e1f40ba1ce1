// Summaries on top of the cached prefix, which only opencode 2 allows.
import { createHash } from "node:crypto"
import { beforeEach, describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { isSummarizer, journalEntries, ownHost, sharedHost, sideRequests } from "../support/real/stage.js"
import { blocksOf, promptBlocks } from "../support/real/wires/anthropic-thinking.js"
import { filler, lastText } from "../support/script.js"

const { start } = HOSTS[1]
const LOOKBACK = 20

/** Anthropic's cache: an entry is written at each mark, and each mark finds one up to 20 blocks before it. */
function markedCache() {
  const entries = new Set<string>()
  return ({ body, tokens }) => {
    const blocks = promptBlocks(body).map((block) => JSON.stringify(block))
    const hash = createHash("sha1")
    const prefixes = blocks.map((block) => hash.update(block).copy().digest("hex"))
    const marks = [body.tools, body.system, ...body.messages.map(({ content }) => content)]
      .flatMap((content) => blocksOf(content))
      .flatMap(({ cache_control }, index) => (cache_control ? index : []))
    const hit = prefixes.findLastIndex(
      (prefix, index) => entries.has(prefix) && marks.some((mark) => index <= mark && mark - index <= LOOKBACK),
    )
    for (const mark of marks) entries.add(prefixes[mark])
    return {
      input: tokens,
      cached: Math.floor((tokens * blocks.slice(0, hit + 1).join().length) / blocks.join().length),
    }
  }
}

/** Talks until this many summaries are in the journal. Returns the summariser's calls. */
async function discuss(host, session, summaries = 1) {
  const since = host.provider.requests.length
  const written = () => journalEntries(host, session).filter(({ blocks }) => blocks?.[0]?.origin === "summarizer")
  for (let n = 0; !n || written().length < summaries; n++) {
    expect(n).toBeLessThan(60)
    await session.say(`topic ${n}`, { reasoning: `Thought ${n}.`, text: filler(`PROSE-${n}.`, 6000) })
  }
  return sideRequests(host, since).filter(isSummarizer)
}

const topicsIn = ({ text }): string[] => text.match(/PROSE-\d+\./g) ?? []
const isOnPrefix = ({ tools }) => tools.length > 0

describe("on Anthropic's wire", () => {
  const host = sharedHost(start, { wire: "anthropic", window: 128_000 })
  beforeEach(() => {
    host.provider.usage = markedCache()
  })

  test("the stretch is read from the cache, nothing later is sent, and the history shows none of it", async () => {
    const session = await host.session()
    const calls = await discuss(host, session, 2)
    expect(calls.map(({ usage }) => usage.cached > usage.input * 0.8)).toEqual([true, true])
    const last = session.sent().at(-1)
    expect(last.text).toContain("SIDE-SUMMARY")
    expect(calls[1].text).toContain("SIDE-SUMMARY")
    // Each topic was either before the summariser once, or is still in view.
    const topics = [...calls, last].flatMap(topicsIn)
    expect(topics).toEqual(topics.map((_, n) => `PROSE-${n}.`))
    expect(JSON.stringify(await session.messages())).not.toMatch(/dcp-record|SIDE-SUMMARY/)
    const spent = journalEntries(host, session).find(({ type }) => type === "spend")
    const { input, cached } = calls[0].usage
    expect(spent.usd / ((cached * 0.3 + (input - cached) * 3.75) / 1e6)).toBeCloseTo(1, 0)
  })

  test("a model that calls a tool instead is sent the record, then and from then on", async () => {
    const summary = host.provider.side
    const carryingOn = { text: "## Goal\nCARRYING-ON", tool: "shell", args: { command: "true" } }
    host.provider.side = (request) => (isOnPrefix(request) ? carryingOn : summary())
    const session = await host.session()
    // A record of this length takes two calls.
    expect((await discuss(host, session, 2)).map(isOnPrefix)).toEqual([true, false, false, false, false])
    expect(session.sent().at(-1).text).not.toContain("CARRYING-ON")
  })

  test("a call that missed the cache is used, and is the last of its kind", async () => {
    const cache = markedCache()
    host.provider.usage = (request) => (request.main ? cache(request) : { input: request.tokens, cached: 0 })
    expect((await discuss(host, await host.session(), 2)).map(isOnPrefix)).toEqual([true, false, false])
  })
})

test("on OpenAI's wire it has the session's key to the cache, and its settings", async () => {
  const host = await ownHost(start, { wire: "responses", window: 100_000 })
  host.provider.usage = ({ tokens }) => ({ input: tokens, cached: tokens >> 1 })
  const session = await host.session()
  await session.use({ agent: "plan" })
  const model = { providerID: "mock", id: host.modelID, variant: "high" }
  await host.api("POST", `/api/session/${session.id}/model`, { model })
  const [call] = await discuss(host, session)
  const {
    input,
    max_output_tokens: _,
    ...settings
  } = session.sent().findLast(({ serial }) => serial < call.serial).body
  expect(settings).toMatchObject({ prompt_cache_key: expect.any(String), reasoning: { effort: "high" } })
  expect(call.body).toMatchObject(settings)
  expect(call.body.input.slice(0, -1)).toEqual(input.slice(0, call.body.input.length - 1))
  expect(lastText(call)).toContain("The conversation above")
})
