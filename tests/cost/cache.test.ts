import { describe, expect, test } from "vitest"
import { configSchema } from "../../lib/config/schema.ts"
import { describeCache } from "../../lib/cost/cache.ts"
import { bindsReasoning, isLocal } from "../../lib/cost/families.ts"
import { cacheFor } from "../../lib/cost/forecast.ts"
import { withSettings } from "../../lib/cost/model.ts"
import { PromptCache } from "../../lib/replay/prompt-cache.ts"
import { setUp, shell, work } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, rewrites, times } from "../support/script.js"

const priced = (cacheRead, cacheWrite, input = 1) => ({ input, output: 5 * input, cacheRead, cacheWrite })
const ZEROED = priced(0, 0, 0)
const HOUR = 3_600_000

const brief = ({ write, read, breakpoints, lifetimeMs }) => [write, read, breakpoints, lifetimeMs / 60_000]
const cacheOf = (session) => brief(cacheFor(session.state.lastGood))

test.each([
  ["listed prices", { prices: priced(0.05, 1.25) }, [1.25, 0.05, true, 5]],
  ["a listed one-hour write", { prices: priced(0.05, 2) }, [2, 0.05, true, 60]],
  ["a one-hour lifetime that the host asks for", { prices: priced(0.1, 1.25), cacheTtlMs: HOUR }, [2, 0.1, true, 60]],
  ["warming", { prices: priced(0.1, 1.25), warmingMs: HOUR / 2 }, [1.25, 0.1, true, 35]],
  [
    "too rare a warming",
    { prices: priced(0.1, 1.25), warmingMs: HOUR, warmingEveryMs: HOUR / 6 },
    [1.25, 0.1, true, 5],
  ],
  ["DeepSeek", { name: "deepseek/deepseek-v4", prices: priced(0.01, 0) }, [1, 0.01, false, 1440]],
  ["DeepSeek served by another", { name: "x/deepseek-v4", prices: ZEROED }, [1, 0.1, false, 30]],
  ["gpt-oss", { name: "x/gpt-oss-20b", prices: priced(0.5, 0) }, [1, 0.5, false, 30]],
  ["an alias for the latest GPT", { name: "x/gpt-sol-latest", prices: ZEROED }, [1.25, 0.1, true, 30]],
  ["a price that is merely missing", { prices: priced(0, 0) }, [1, 0.1, false, 30]],
  ["Claude on Copilot", { name: "copilot/claude-opus-5", prices: priced(0.1, 0) }, [1.25, 0.1, true, 5]],
  ["Claude under a name of the user's", { apiID: "claude-opus-5", prices: ZEROED }, [1.25, 0.1, true, 5]],
  ["GPT-5.6 on a subscription", { name: "openai/gpt-5.6", prices: ZEROED }, [1.25, 0.1, true, 30]],
  ["GPT-5.5 on a subscription", { name: "openai/gpt-5.5", prices: ZEROED }, [1, 0.1, false, 30]],
])("the cache with %s", (_, model, expected) => {
  expect(brief(describeCache(modelWith(model)))).toEqual(expected)
})

test("settings override prices at every size, the lifetime, and whether a model is local", () => {
  const model = modelWith({ local: true, tiers: [{ above: 1000, prices: priced(2, 25, 20) }] })
  const provider = { prices: { input: 10, cacheRead: 0.5 }, cacheMinutes: 90, local: false }
  const set = withSettings(model, configSchema.parse({ provider }))
  expect([brief(describeCache(set, 5000)), set.local]).toEqual([[2.5, 0.05, true, 90], false])
  expect(describeCache(withSettings(model, configSchema.parse({ provider: { cacheMinutes: 0 } }))).read).toBe(1)
})

test("a model is local by its provider or address, unless it is a proxy to a paid or hosted one", () => {
  const places = [
    ["ollama/qwen", undefined, 0],
    ["mine/gpt-oss-20b", "http://localhost:8080/v1", 0],
    ["proxy/any", "http://127.0.0.1:4000", 3],
    ["proxy/claude-opus-5", "http://127.0.0.1:4000", 0],
    ["copilot/any", "https://example.com", 0],
  ]
  expect(places.map((place) => isLocal(...place))).toEqual([true, true, false, false, false])
})

test("an alias may be a Claude that binds its thinking; an older Claude or another family is not", () => {
  const ids = ["team-opus", "claude-fable-5-1", "claude-sonnet-4-5-20250929", "claude-3-7-sonnet", "deepseek-v4"]
  const binds = (apiID: string) => bindsReasoning({ name: "mine/m", apiID })
  expect(ids.map(binds)).toEqual([true, true, false, false, false])
  expect(["k2p6", "us.xai.grok-4.7"].map(binds)).toEqual([false, false])
  expect(["best", "openrouter/auto"].map(binds)).toEqual([undefined, undefined])
})

test("a subagent's cache is not warmed", async () => {
  const { session } = setUp({ warmingMs: HOUR / 2 })
  await session.say("hello")
  expect(cacheOf(session)[3]).toBe(35)
  session.state.info.subagent = true
  await session.say("again")
  expect(cacheOf(session)[3]).toBe(5)
})

describe("the provider's counts", () => {
  test("a model with no price for a read that never reports one has no cache, and one that does has", async () => {
    const reads = []
    for (const reports of [false, true]) {
      const { world, session } = setUp({ prices: priced(0, 0) })
      if (!reports) world.cached = () => 0
      await session.say("TASK", ...work(6, 3000))
      reads.push(cacheOf(session)[1])
    }
    expect(reads).toEqual([1, 0.1])
  })

  test("a cache that outlives a pause is not called cold after the next", async () => {
    const { world, session } = setUp({ frame: 10_000 })
    await session.say("first", shell("A", 5000))
    world.pause(10)
    await session.say("TASK", ...work(12))
    world.pause(20)
    await session.say("go on")
    expect([cacheOf(session)[3], rewrites(session.requests)]).toEqual([60, 0])
  })

  test("a cache that does not outlive a pause is called cold after the next", async () => {
    const { world, session } = setUp({ frame: 10_000, prices: priced(0.1, 0) })
    const { cached } = world
    await session.say("first", shell("A", 5000), shell("B"))
    world.pause(10)
    world.cached = () => 0
    await session.say("back")
    world.cached = cached
    await session.say("TASK", ...work(2))
    expect(cacheOf(session)[3]).toBeCloseTo(10)
  })

  test("a cache that loses all before an edit far back has breakpoints, whatever its prices say", async () => {
    const { session } = setUp({ prices: priced(0.1, 0), dcp: { contextMode: "max" } })
    await session.say("TASK", ...times(25, (n) => shell(`R${n}.`, 2000)))
    expect(cacheOf(session)[2]).toBe(false)
    await session.say("go", compressing("R5.", "R5.", "SUMMARY"), shell("NEXT"), shell("LAST"))
    expect(cacheOf(session)[2]).toBe(true)
  })

  test("what was paid is what the provider reported", async () => {
    const { session } = setUp({ prices: priced(0.3, 3.75, 3) })
    await session.say("TASK", ...work(50))
    await session.say("one more")
    const counts = session.stored.flatMap(({ info }) => info.tokens?.cache ?? [])
    const billed = counts.reduce((total, { read, write }) => total + read * 0.3 + write * 3.75, 0)
    expect(rewrites(session.requests)).toBeGreaterThan(0)
    expect(session.ledger.bill.cost / billed).toBeCloseTo(1, 2)
  })

  test("a provider that reports no cache reads is not taken to have lost them to us", async () => {
    const { world, session } = setUp()
    world.cached = () => 0
    await session.say("TASK", ...work(10))
    const { cost, plainCost } = session.ledger.bill
    expect(cost / plainCost).toBeGreaterThan(1)
    expect(cost / plainCost).toBeLessThan(1.06)
  })
})

test("the lookback counts content blocks, with parallel calls as one", async () => {
  async function cachedShare(steps) {
    const { session } = setUp({ dcp: { contextMode: "max" } })
    const wide = (n) => ({ calls: times(6, (k) => shell(`R${n}-${k}.`, 100)) })
    await session.say(
      "TASK",
      shell("EARLY", 20_000),
      shell("EDITED", 500),
      ...times(steps, wide),
      compressing("EDITED", "EDITED", "S"),
    )
    const { forecast, size } = session.ledger.requests.at(-1)
    return forecast.cached / size
  }
  expect(await cachedShare(7)).toBeGreaterThan(0.5)
  expect(await cachedShare(11)).toBeLessThan(0.1)
})

test("GPT-5.6 looks back over requests, however many blocks they hold", async () => {
  async function cachedShare(steps) {
    const { session } = setUp({ apiID: "gpt-5.6", dcp: { contextMode: "max" } })
    const later = times(steps, (n) => shell(`R${n}.`, 20))
    await session.say(
      "TASK",
      shell("EARLY", 20_000),
      shell("EDITED", 500),
      ...later,
      compressing("EDITED", "EDITED", "S"),
    )
    const { forecast, size } = session.ledger.requests.at(-1)
    return forecast.cached / size
  }
  expect(await cachedShare(70)).toBeGreaterThan(0.5)
  expect(await cachedShare(85)).toBeLessThan(0.1)
})

test("the replay's cache looks back as far", () => {
  function cachedAfterEdit(requests: number) {
    const [cache, kind] = [new PromptCache(), describeCache(modelWith({ apiID: "gpt-5.6" }))]
    const pieces = times(requests + 2, (n) => ({ id: `${n}`, tokens: 100, blocks: 2 }))
    for (let length = 2; length <= pieces.length; length++) cache.send(pieces.slice(0, length), kind, 0)
    return cache.send(pieces.with(2, { id: "edited", tokens: 100, blocks: 2 }), kind, 0)
  }
  expect([cachedAfterEdit(70), cachedAfterEdit(85)]).toEqual([200, 100])
})

test("a tier's edge is a reason for a batch, and the request without the plugin is billed at the higher price", async () => {
  async function play(tiers) {
    const { session } = setUp({
      window: 1e6,
      prices: priced(0.01, 1.25),
      tiers,
      dcp: { compress: { minContextLimit: 0 } },
    })
    await session.say("TASK", ...work(30))
    return { peak: Math.max(...session.requests.map(({ tokens }) => tokens)), ...session.ledger.bill }
  }
  const [flat, tiered] = [await play(undefined), await play([{ above: 50_000, prices: priced(0.02, 2.5, 2) }])]
  expect(flat.peak).toBeGreaterThan(70_000)
  expect(tiered.peak).toBeLessThan(50_500)
  expect(tiered.plainCost).toBeGreaterThan(flat.plainCost * 1.3)
})

test("without the plugin the host would have compacted, and the saving is counted against that", async () => {
  const { session } = setUp({ window: 100_000 })
  await session.say("TASK", ...work(90))
  const sizes = session.ledger.requests.map(({ forecast }) => forecast.plainSize)
  expect(session.ledger.bill.compactions).toBe(2)
  // opencode 1 goes by the last request, so the one that passes its threshold still goes out.
  expect(sizes.filter((size) => size >= 96_000).length).toBeLessThanOrEqual(2)
  expect(Math.max(...sizes)).toBeLessThan(100_000)
  expect(Math.min(...sizes)).toBeLessThan(25_000)
})

test.each([
  ["172.17.0.1", true],
  ["172.32.0.1", false],
])("the address %s is private: %s", (address, isPrivate) => {
  expect(isLocal("mine/qwen", `http://${address}:8000/v1`, 0)).toBe(isPrivate)
})
