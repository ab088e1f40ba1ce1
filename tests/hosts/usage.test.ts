// What a provider reports with its replies, and what the host's catalogue says of its prices.
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import {
  compactions,
  dcp,
  eventually,
  journalEntries,
  NO_ROUTINE,
  onOneHost,
  ownHost,
  printing,
  sessionOn,
  sharedHost,
  sideRequests,
  work,
} from "../support/real/stage.js"
import { filler, rewrites, times } from "../support/script.js"

/** Reads are so cheap that no batch pays for its rewrite. */
const CHEAP_READS = { input: 3, output: 15, cache_read: 0.003, cache_write: 3.75 }
const DOUBLED = Object.fromEntries(Object.entries(CHEAP_READS).map(([name, price]) => [name, 2 * price]))

/** Our estimate of the session's latest view. */
const estimate = (host, session) => journalEntries(host, session).findLast(({ request }) => request).request.view

describe.each(HOSTS)("a provider's counts on $name", ({ start, version }) => {
  const host = sharedHost(start, {
    models: {
      small: { window: 64_000 },
      unpriced: { cost: { input: 3, output: 15 } },
      flat: { window: 1e6, cost: CHEAP_READS },
      tiered: { window: 1e6, cost: { ...CHEAP_READS, context_over_200k: DOUBLED } },
    },
  })

  test("one count that is four times too high causes no summary and no rewrite", async () => {
    const session = await host.session()
    const since = host.provider.requests.length
    for (const n of times(6, (n) => n)) await session.say(`question ${n}`, { text: filler(`ANSWER-${n}`, 5000) })
    // As when a provider adds up the rounds of a tool that it runs itself.
    host.provider.usage = ({ tokens, text }) => ({ input: /search the web\s+\S+$/.test(text) ? 4 * tokens : tokens })
    const odd = await session.say("search the web")
    expect(odd.usage.input).toBeGreaterThan(140_000)
    for (const prompt of ["next", "and next"]) await session.say(prompt)
    expect(sideRequests(host, since)).toHaveLength(0)
    expect(rewrites(session.sent())).toBe(0)
  })

  test("with no count at all, a long turn stays in the window and the host does not compact", async () => {
    host.provider.usage = () => undefined
    const session = await sessionOn(host, "small")
    const last = await session.say("FIRST-INSTRUCTION", ...times(24, (n) => printing(host, `RESULT-${n}.`, 4000)))
    expect(await compactions(session)).toBe(0)
    expect(last.text).toMatch(/FIRST-INSTRUCTION[\s\S]*RESULT-23\./)
  })

  test("reasoning that the provider hides is as large as the provider counted it", async () => {
    host.provider.usage = ({ tokens }) => ({ input: tokens, reasoning: 9000 })
    const session = await host.session()
    const last = await session.say("think", { reasoning: "SHORT-SUMMARY", ...printing(host, "RESULT", 100) })
    expect(JSON.stringify(last.body)).toContain("SHORT-SUMMARY")
    expect(estimate(host, session) / 9000).toBeCloseTo(1, 1)
  })

  test("an attached PDF is as large as its pages, however few its bytes", async () => {
    const pdf = Buffer.from(`%PDF-1.4\n${times(10, (n) => `${n + 1} 0 obj <</Type /Page>> endobj\n`).join("")}%%EOF`)
    const url = `data:application/pdf;base64,${pdf.toString("base64")}`
    const session = await host.session()
    const last = await session.say({ text: "read this", files: [{ url, mime: "application/pdf" }] })
    expect(JSON.stringify(last.body)).toContain(pdf.toString("base64"))
    expect(estimate(host, session) / 22_500).toBeCloseTo(1, 1)
  })

  onOneHost(version)(
    "a model with no price for a cache read is pruned sooner if it reports no reads than if it does",
    async () => {
      async function firstBatch(share) {
        host.provider.usage = ({ tokens }) => ({ input: tokens, cached: Math.round(tokens * share) })
        const session = await sessionOn(host, "unpriced")
        await session.say("work", ...work(host, 13))
        return session.sent().some(({ text }) => !text.includes("WORK-1.") && text.includes("WORK-9."))
      }
      expect({ uncached: await firstBatch(0), cached: await firstBatch(0.9) }).toEqual({
        uncached: true,
        cached: false,
      })
    },
  )

  test("a request that passes a price tier's edge is brought back under it", async () => {
    async function largest(model) {
      const session = await sessionOn(host, model)
      const steps = times(12, (n) => ({ calls: work(host, 2, 9000, `WORK-${n}`).flatMap(({ calls }) => calls) }))
      await session.say("work", ...steps)
      return Math.max(...session.sent().map(({ tokens }) => tokens))
    }
    expect(await largest("flat")).toBeGreaterThan(210_000)
    expect(await largest("tiered")).toBeLessThan(200_000)
  })
})

describe("opencode 1", () => {
  const { start } = HOSTS[0]

  test("results that the host's own pruning has cleared no longer count", async () => {
    const host = await ownHost(start, { dcp: NO_ROUTINE, config: { compaction: { prune: true } } })
    const session = await host.session()
    await session.say("work", { calls: times(9, (n) => printing(host, `RESULT-${n}.`, 10_000)) })
    const before = estimate(host, session)
    for (const prompt of ["next", "and next"]) await session.say(prompt)
    await eventually(async () => expect(JSON.stringify(await session.messages())).toContain('"compacted"'))
    expect((await session.say("look")).text).not.toContain("RESULT-0.")
    expect(estimate(host, session)).toBeLessThan(before - 20_000)
  })
})

describe("opencode 2", () => {
  const { start } = HOSTS[1]

  test("a cache that the host asks to keep for an hour, and warms, is priced and timed so", async () => {
    const host = await ownHost(start, {
      wire: "anthropic",
      modelID: "claude",
      models: { claude: { settings: { cache: { ttl: "1h" } } } },
      config: { warming: { duration: "10 minutes" } },
    })
    const session = await host.session()
    expect(JSON.stringify((await session.say("hello")).body)).toContain('"ttl":"1h"')
    expect(await dcp(host, session, "doctor")).toMatch(/writing 200%.* 70 minutes/)
  })
})
