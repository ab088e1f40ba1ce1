// `/dcp stats` and the report, on one session whose real bill is known.
import { describe, expect, test } from "vitest"
import { renderTable } from "../../lib/report/table.ts"
import { reportOn } from "../report/run.ts"
import { editing, readOf, setUp, work } from "../support/memory/setup.js"
import { rewrites, times } from "../support/script.js"

const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 }
const FRAME = 8000

/** A provider that reports no hit, and that may cache all the same: `bill(true)` is by what its cache really held. */
async function playUnreported(dcp: object, isDone = (requests) => requests.length === 40) {
  const { world, session } = setUp({ prices: PRICES, frame: FRAME, dcp })
  const [realCache, held] = [world.cached, []]
  world.cached = (...request) => {
    held.push(realCache(...request))
    return 0
  }
  session.user("TASK")
  for (const step of work(40)) {
    const { info } = await session.step(step)
    info.tokens = { input: session.requests.at(-1).tokens, output: 0, cache: { read: 0, write: 0 } }
    if (isDone(session.requests)) break
  }
  const bill = (caches: boolean): number =>
    session.requests.reduce((usd, { tokens }, index) => usd + (tokens * 3 - (caches ? held[index] * 2.7 : 0)) / 1e6, 0)
  return { session, bill }
}

const dollarsIn = (text: string): number[] =>
  [...text.matchAll(/\$([\d.]+) (saved|more)/g)].map(([, amount, way]) => (way === "saved" ? +amount : -amount))

const reportOf = (session, dcp = {}) =>
  reportOn(
    { "a.json": { info: { metadata: { dcp: { status: {} } } }, messages: session.stored } },
    { dcp, models: { "mock/m": { prices: PRICES } } },
  )

describe("a provider that never reports a cache hit", () => {
  async function pair(dcp: object) {
    const [plain, pruned] = [await playUnreported({ enabled: false }), await playUnreported(dcp)]
    const expectSaving = (shown: number, caches: boolean): void =>
      expect(Math.abs(shown - plain.bill(caches) + pruned.bill(caches)) / plain.bill(caches)).toBeLessThan(0.05)
    return { expectSaving, stats: await pruned.session.command("stats"), report: await reportOf(pruned.session, dcp) }
  }

  test("gets both ends of the range, and the setting that settles it", async () => {
    const { expectSaving, stats, report } = await pair({})
    const [ifNone, ifCached] = dollarsIn(stats)
    expect(ifNone).toBeGreaterThan(ifCached + 1)
    for (const shown of [ifNone, report.total.savedUsd]) expectSaving(shown, false)
    for (const shown of [ifCached, report.total.savedUsdIfCached]) expectSaving(shown, true)
    for (const text of [stats, renderTable(report)]) expect(text).toMatch(/if it has one[\s\S]*provider\.cacheMinutes/)
  })

  test.each([0, 30])("gets one figure once provider.cacheMinutes is %i", async (cacheMinutes) => {
    const { expectSaving, stats, report } = await pair({ provider: { cacheMinutes } })
    expect([dollarsIn(stats).length, report.total.savedUsdIfCached]).toEqual([1, undefined])
    for (const shown of [dollarsIn(stats)[0], report.total.savedUsd]) expectSaving(shown, cacheMinutes > 0)
  })

  test("is not said to have lost its cache to a batch that has just run", async () => {
    const { session, bill } = await playUnreported({}, (requests) => rewrites(requests) > 0)
    const plain = await playUnreported({ enabled: false }, ({ length }) => length === session.requests.length)
    // This provider's counts leave out the plugin's own prompt.
    const ownPrompt = (session.requests.length * session.world.runtime.ownFrame * PRICES.input) / 1e6
    const saved = plain.bill(false) - bill(false) - ownPrompt
    expect(saved).toBeGreaterThan(0)
    expect(Math.abs(dollarsIn(await session.command("stats"))[0] - saved) / plain.bill(false)).toBeLessThan(0.01)
  })
})

test("with no usage at all, stats and the report say about", async () => {
  const { session } = setUp()
  session.user("TASK")
  for (const step of work(40)) delete (await session.step(step)).info.tokens
  expect(await session.command("stats")).toMatch(
    /^This session: about \d+%[\s\S]*Money +about \$[\s\S]*reports no usage/,
  )
  expect(renderTable(await reportOf(session))).toMatch(/^On 1 session.* about \$[\s\S]*no usage for 40 of 40 steps/)
})

test("the report's cache is hit and lost where the provider said so", async () => {
  const { world, session } = setUp({ frame: FRAME, dcp: { enabled: false } })
  const { cached } = world
  session.user("TASK")
  for (const [index, step] of work(12).entries()) {
    // It outlives a pause that should have ended it, and later misses for no reason.
    if (index === 4) world.pause(45)
    world.cached = (...request) => cached(...request) * (index === 9 ? 0 : 1)
    Object.assign((await session.step(step)).info.tokens, { output: 0 })
  }
  const counts = session.stored.flatMap(({ info }) => info.tokens?.cache ?? [])
  const billed = counts.reduce((usd, { read, write }) => usd + (read * 0.3 + write * 3.75) / 1e6, 0)
  const { total } = await reportOn({ "a.json": { messages: session.stored } })
  expect(Math.abs(total.without.inputUsd / billed - 1)).toBeLessThan(0.02)
})

describe("fetched back", () => {
  const lines = times(60, (n) => `export const setting${n} = readSetting("the setting number ${n}")`)

  async function countAfter(...steps: object[]): Promise<string> {
    const { session } = setUp({ dcp: { compress: { minContextLimit: 0 }, provider: { cacheMinutes: 0 } } })
    const last = await session.say("TASK", readOf("/p/a.ts", lines.join("\n")), ...work(45, 300))
    expect(last.text).not.toContain(lines[30])
    await session.say("go on", ...steps)
    expect(session.ledger.refetches.size).toBe(1)
    return /Fetched back +in (\d+)/.exec(await session.command("stats"))[1]
  }

  test("counts a read of the same text that the next edit had to wait for", async () => {
    expect(await countAfter(readOf("/p/a.ts", lines.join("\n")), editing("/p/a.ts", lines[30], ""))).toBe("1")
  })

  test("does not count one that nothing then used, or one of a file that has changed", async () => {
    expect(await countAfter(readOf("/p/a.ts", lines.join("\n")), editing("/p/b.ts", "x", ""))).toBe("0")
    expect(await countAfter(readOf("/p/a.ts", lines.slice(1).join("\n")), editing("/p/a.ts", lines[30], ""))).toBe("0")
  })
})

test("a cache that lags behind the conversation is not held against the plugin", async () => {
  const { world, session } = setUp({ frame: FRAME, dcp: { contextMode: "max" } })
  const realCache = world.cached
  world.cached = (...request) => Math.max(0, realCache(...request) - 2000)
  await session.say("TASK", ...work(20))
  // Only our own prompt: written once, and read 20 times.
  const own = (world.runtime.ownFrame * (3.75 + 20 * 0.3)) / 1e6
  expect(-session.ledger.saved.usd / own).toBeLessThan(3)
})
