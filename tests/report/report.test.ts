import { readdirSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { renderTable } from "../../lib/report/table.ts"
import { type Entry, export2Of, exportOf, OUTPUT_TOKENS, reading, readingSession, START } from "../replay/sessions.ts"
import { folderWith, reportOn } from "./run.ts"

const LONG = readingSession(40)
const FREE = { prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }
const TWO_STEPS: Entry[] = [{ prompt: "Read it." }, reading("a", 3000), { text: "Done." }]

const sessionOf = async (entries: Entry[], run = {}) =>
  (await reportOn({ "a.json": exportOf(entries) }, run)).sessions[0]

describe("the bill with no plugin", () => {
  test("is a write of what is new, a read of what was sent before, and the output", async () => {
    const { without, context } = await sessionOf(TWO_STEPS)
    const [first, second] = context.without
    expect((second - first) / 3000).toBeCloseTo(1, 1)
    expect(without.inputUsd * 1e6).toBeCloseTo(first * 3.75 + first * 0.3 + (second - first) * 3.75)
    expect(without.outputUsd * 1e6).toBeCloseTo(2 * OUTPUT_TOKENS * 15)
    expect(without.usd).toBeCloseTo(without.inputUsd + without.outputUsd, 9)
    expect(without.peakTokens).toBe(second)
  })

  test.each([
    ["a pause that outlasts the cache", { minutes: 90 }],
    ["a change of model", { model: "other" }],
  ])("writes everything again after %s", async (_, change) => {
    const { without } = await sessionOf(TWO_STEPS.with(2, { text: "Done.", ...change }))
    expect(without.inputUsd * 1e6).toBeCloseTo(without.inputTokens * 3.75)
  })

  test("takes each model's own prices, unless --prices is given", async () => {
    const entries = TWO_STEPS.with(2, { text: "Done.", model: "dear" })
    const models = { "mock/dear": { prices: { input: 30, output: 150, cacheRead: 3, cacheWrite: 37.5 } } }
    const own = await sessionOf(entries, { models })
    const [first, second] = own.context.without
    expect(own.without.usd * 1e6).toBeCloseTo(first * 3.75 + second * 37.5 + OUTPUT_TOKENS * (15 + 150))
    const given = await sessionOf(entries, { models, args: ["a.json", "--prices", "1,2,0.1,1.25"] })
    expect(given.without.usd * 1e6).toBeCloseTo((first + second) * 1.25 + 2 * OUTPUT_TOKENS * 2)
  })

  test("takes the dearer tier for the whole of a large request, unless a price is set", async () => {
    const prices = { input: 6, output: 30, cacheRead: 0.6, cacheWrite: 7.5 }
    const models = { "mock/m": { tiers: [{ above: 10_000, prices }] } }
    const { without, context } = await sessionOf(TWO_STEPS, { models })
    const [first, second] = context.without
    expect(without.inputUsd * 1e6).toBeCloseTo(first * 3.75 + first * 0.6 + (second - first) * 7.5)
    expect(without.outputUsd * 1e6).toBeCloseTo(OUTPUT_TOKENS * (15 + 30))
    const flat = await sessionOf(TWO_STEPS, { models, args: ["a.json", "--prices", "3,15,0.3,3.75"] })
    expect(flat.without).toEqual((await sessionOf(TWO_STEPS)).without)
  })

  test.each([
    ["gpt-5.4", 0, 3, /no charge for a cache write on mock\/gpt-5\.4/],
    ["gpt-5.4", 2000, 3.75, /^(?![\s\S]*cache write (on|was))/],
    ["claude-sonnet-4.6", 0, 3.75, /No cache write was counted on mock\/claude/],
    ["in-house", 0, 3.75, /No cache write was counted on mock\/in-house/],
  ])("with --prices, %s with %i counted writes pays $%d for uncached input", async (model, write, price, note) => {
    const counted = exportOf(TWO_STEPS.map((entry) => ({ ...entry, model })))
    counted.messages[1].info.tokens = { input: 2000 - write, output: 0, cache: { read: 8000, write } }
    counted.messages.pop()
    const report = await reportOn({ "a.json": counted }, { args: ["a.json", "--prices", "3,15,0.3,3.75"] })
    expect((report.total.without.inputUsd * 1e6 - 8000 * 0.3) / 2000).toBeCloseTo(price, 1)
    expect(renderTable(report)).toMatch(note)
  })

  const DEAR = { provider: { prices: { output: 100 } } }
  test.each([DEAR, { models: { "mock/*": DEAR } }])("takes the prices in %j, unless --prices is given", async (dcp) => {
    expect((await sessionOf(TWO_STEPS, { dcp })).without.outputUsd * 1e6).toBeCloseTo(2 * OUTPUT_TOKENS * 100)
    const given = await sessionOf(TWO_STEPS, { dcp, args: ["a.json", "--prices", "1,2,0.1,1.25"] })
    expect(given.without.outputUsd * 1e6).toBeCloseTo(2 * OUTPUT_TOKENS * 2)
  })

  test.each([
    ["the user's setting", { dcp: { provider: { cacheMinutes: 60 } } }, 3.75, 0.3],
    ["the hour that the host asks for", { models: { "mock/m": { cacheTtlMs: 3_600_000 } } }, 6, 0.3],
    ["the host's warming", { models: { "mock/m": { warmingMs: 1_800_000 } } }, 3.75, 0.3],
    ["a setting of no cache", { dcp: { provider: { cacheMinutes: 0 } } }, 3, 3],
  ])("prices a pause of 20 minutes by %s", async (_, run, write, read) => {
    const { without, context } = await sessionOf(TWO_STEPS.with(2, { text: "Done.", minutes: 20 }), run)
    const [first, second] = context.without
    expect(without.inputUsd * 1e6).toBeCloseTo(second * write + first * read)
  })

  test("gives hidden reasoning to the step that wrote it, and not to the results", async () => {
    const counted = exportOf([
      { prompt: "Read." },
      ...["a", "b", "c"].map((name) => reading(name, 3000)),
      { text: "Done." },
    ])
    const inputs = [20_000, 23_050, 56_100, 59_150]
    for (const [index, input] of inputs.entries()) {
      counted.messages[index + 1].info.tokens = { input, output: index === 1 ? 30_050 : 50 }
    }
    const { context } = (await reportOn({ "a.json": counted })).sessions[0]
    expect(context.without).toEqual(inputs.map((input) => expect.closeTo(input, -2)))
  })

  test("follows the provider's own counts where the recording has them", async () => {
    const counted = exportOf(TWO_STEPS)
    for (const [index, input] of [20_000, 26_000].entries()) {
      counted.messages[index + 1].info.tokens = { input, output: 1 }
    }
    const [first, second] = (await reportOn({ "a.json": counted })).sessions[0].context.without
    expect(first).toBeCloseTo(20_000, -1)
    expect(second).toBeCloseTo(26_000, -1)
  })

  test("goes on from the summary after a compaction, which is a request of its own", async () => {
    const entries = [...readingSession(3), { compaction: "All was fine." }, ...readingSession(1)]
    const { steps, without, context } = await sessionOf(entries)
    expect([steps, without.requests]).toEqual([12, 13])
    expect(context.without[8] - context.without[0]).toBeGreaterThan(11_000)
    expect(context.without[9] - context.without[0]).toBeLessThan(100)
  })
})

describe("with the plugin", () => {
  test("a long session costs less, and each batch says what it took", async () => {
    // The first batch waits until the session can afford it, and that sets the peak.
    const session = await sessionOf(readingSession(60))
    expect(session.inputRatio).toBeCloseTo(session.with.inputUsd / session.without.inputUsd)
    expect(session.inputRatio).toBeLessThan(0.9)
    expect(session.with.peakTokens).toBeLessThan(session.without.peakTokens / 2)
    const [{ step, taken }] = session.batches
    expect(session.context.with[step - 1]).toBeLessThan(session.context.with[step - 2])
    expect(taken.map(({ why }) => why)).toEqual(["that work is long past", "the work had moved on"])
    const items = taken.flatMap(({ what }) => what)
    const tasks = Array.from({ length: items.length / 2 }, (_, task) => task)
    expect(items).toEqual(tasks.flatMap((task) => [`read part${task}.ts`, `ran check ${task}`]))
  })

  test("a short one is a loss, since it pays for the plugin's prompt", async () => {
    const { batches, savedUsd, inputRatio } = await sessionOf(TWO_STEPS)
    expect(batches).toEqual([])
    expect(savedUsd).toBeLessThan(0)
    expect(inputRatio).toBeGreaterThan(1)
  })

  test("the user's config decides", async () => {
    expect(
      (
        await sessionOf(LONG, {
          dcp: { compress: { minContextLimit: "100%", maxContextLimit: "100%" } },
          models: { "mock/m": { window: 1e6 } },
        })
      ).batches,
    ).toEqual([])
  })

  test("so do the settings for a step's model and agent, on both hosts", async () => {
    const planning = LONG.map((entry) => ({ ...entry, agent: "plan" }))
    const files = { "1.json": exportOf(planning), "2.json": export2Of(planning) }
    const pruned = async (dcp: object): Promise<boolean[]> =>
      (await reportOn(files, { dcp })).sessions.map(({ batches }) => batches.length > 0)
    expect(await pruned({ agents: { plan: { enabled: false } } })).toEqual([false, false])
    expect(await pruned({ models: { "mock/*": { enabled: false } } })).toEqual([false, false])
    expect(await pruned({ agents: { build: { enabled: false } } })).toEqual([true, true])
  })

  test("a plugin that is turned off everywhere is replayed as on, and the report says so", async () => {
    const { sessions, warnings } = await reportOn({ "a.json": exportOf(LONG) }, { dcp: { enabled: false } })
    expect(sessions[0].batches).not.toEqual([])
    expect(warnings).toEqual([expect.stringContaining("turned on")])
  })

  test("path patterns start from the project's top folder, on both hosts", async () => {
    const inSubfolder = exportOf(LONG)
    inSubfolder.messages[1].info.path = { root: "/work" }
    const moved = (exported: object): string => JSON.stringify(exported).replaceAll('"/project', '"/work/app')
    const files = { "1.json": moved(inSubfolder), "2.json": moved(export2Of(LONG, { subpath: "app" })) }
    const takenUnder = async (pattern: string): Promise<boolean[]> => {
      const { sessions } = await reportOn(files, { dcp: { protectedFilePatterns: [pattern] } })
      return sessions.map(({ batches }) => JSON.stringify(batches).includes("read app/part1.ts"))
    }
    expect(await takenUnder("app/part1.ts")).toEqual([false, false])
    expect(await takenUnder("work/app/part1.ts")).toEqual([true, true])
  })

  test("a step that uses what was taken fetches it again, at a price", async () => {
    const line = "const total = add(the first amount, the second amount)"
    const { call } = reading("part1", 2000)
    const output = call.output.replace("part1", `    ${line}`)
    const entries = LONG.with(5, { call: { ...call, output } })
    const edit = (oldString: string): Entry[] => [
      { prompt: "Change it." },
      { call: { tool: "edit", args: { ...call.args, oldString, newString: "0" }, output: "ok" } },
    ]
    const harmed = await sessionOf([...entries, ...edit(line)])
    const unharmed = await sessionOf([...entries, ...edit("x")])
    expect(unharmed.harm).toEqual({
      steps: 0,
      starved: 0,
      edits: 0,
      blindEdits: 0,
      briefed: harmed.harm.briefed,
      adrift: 0,
      refetchUsd: 0,
    })
    expect(harmed.harm).toMatchObject({ steps: 1, edits: 1, blindEdits: 1 })
    expect(harmed.refetchedAt).toEqual([harmed.steps])
    expect(harmed.with.requests).toBe(unharmed.with.requests + 1)
    expect(harmed.harm.refetchUsd).toBeGreaterThan(0)
    expect(harmed.with.usd).toBeGreaterThan(unharmed.with.usd)
  })

  test("nothing is written, not even a debug log", async () => {
    const directory = folderWith({ "a.json": exportOf(LONG) })
    const { batches } = await sessionOf([], { directory, dcp: { debug: true } })
    expect(batches).not.toEqual([])
    expect(readdirSync(directory)).toEqual(["a.json"])
  })
})

test("a model with no price is compared in tokens", async () => {
  const { total, sessions } = await reportOn({ "a.json": exportOf(LONG) }, { models: { "mock/m": FREE } })
  expect(sessions[0].models).toMatchObject([{ name: "mock/m", priced: false }])
  expect([total.without.usd, total.with.usd]).toEqual([0, 0])
  expect(total.inputRatio).toBeCloseTo(total.with.weightedInputTokens / total.without.weightedInputTokens)
  expect(total.with.inputTokens).toBeLessThan(total.without.inputTokens)
})

test("the total's ratio is of the sums, and its peak is the largest", async () => {
  const { total, sessions } = await reportOn({ "a.json": exportOf(LONG), "b.json": exportOf(TWO_STEPS) })
  const [a, b] = sessions
  expect(total).toMatchObject({ sessions: 2, steps: 122, without: { peakTokens: a.without.peakTokens } })
  expect(total.inputRatio).toBeCloseTo(
    (a.with.inputUsd + b.with.inputUsd) / (a.without.inputUsd + b.without.inputUsd),
    9,
  )
})

test("both hosts' exports of one session give the same bill", async () => {
  const { sessions } = await reportOn({ "1.json": exportOf(LONG), "2.json": export2Of(LONG) })
  expect(sessions[1].without).toEqual(sessions[0].without)
  expect(sessions[1].inputRatio).toBeCloseTo(sessions[0].inputRatio, 2)
})

test("a session that called the plugin's tools is marked, and those calls are not replayed", async () => {
  const compress = { call: { tool: "compress", args: { topic: "x" }, output: "Compressed." } }
  const [plain, marked] = await Promise.all([sessionOf(TWO_STEPS), sessionOf(TWO_STEPS.toSpliced(2, 0, compress))])
  expect([plain.ranWithPlugin, marked.ranWithPlugin]).toEqual([false, true])
  expect(marked.without).toEqual(plain.without)
})

test("a fork and its parent add up to one session that did the work of both", async () => {
  const copied = LONG.slice(0, 120)
  const forked = { title: "Reading (fork #1)", time: { created: START + copied.length * 1000 + 1 } }
  const both = await reportOn({ "parent.json": exportOf(copied), "fork.json": exportOf(LONG, forked) })
  const whole = await sessionOf(LONG)
  expect(both.sessions.toSorted((a, b) => b.steps - a.steps)).toMatchObject([
    { fork: false, steps: 90 },
    { fork: true, steps: 30 },
  ])
  expect(both.total.without.usd).toBeCloseTo(whole.without.usd, 9)
  expect(both.total.with.usd).toBeCloseTo(whole.with.usd, 9)
  expect(both.sessions.flatMap(({ batches }) => batches)).toHaveLength(whole.batches.length)
})

test("other work gets the thread between any two steps", async () => {
  let others = 0
  const seen: number[] = []
  const onProgress = (): void => {
    seen.push(others)
    setImmediate(() => others++)
  }
  await sessionOf(readingSession(2), { onProgress })
  expect(seen).toEqual([0, 1, 2, 3, 4, 5])
})
