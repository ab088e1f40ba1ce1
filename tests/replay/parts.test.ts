// Where the difference between the two runs came from.
import { describe, expect, test } from "vitest"
import { whyLost } from "../../lib/report/causes.ts"
import { renderPage } from "../../lib/report/page.ts"
import { reportOn } from "../report/run.ts"
import { filler, times } from "../support/script.js"
import { type Entry, export2Of, exportOf, reading, readingSession, START } from "./sessions.ts"

const FREE = { "mock/m": { prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } } }
const LINE = "const total = add(the first amount, the second amount)"
const { call } = reading("first", 500)
const REFETCHING: Entry[] = [
  { prompt: "Read." },
  { call: { ...call, output: `${call.output}\n${LINE}\n${call.output}` } },
  ...readingSession(20),
  { prompt: "Change it." },
  { call: { tool: "edit", args: { ...call.args, oldString: LINE, newString: "0" }, output: "ok" } },
  { text: "Changed." },
]
const TALK = times(24, (n) => [{ prompt: `topic ${n}` }, { text: filler(`PROSE-${n}`, 4000) }]).flat()
const FORCED = { contextMode: "max", compress: { maxContextLimit: 60_000 } }

const total = (parts: object): number => Object.values(parts).reduce((a, b) => a + b)
const sessionOf = async (entries: Entry[], run = {}) =>
  (await reportOn({ "a.json": exportOf(entries) }, run)).sessions[0]

test.each([
  ["in their own window", []],
  ["in one that keeps filling", ["--window", "64K"]],
])("the parts add up to the difference, in dollars and in tokens, for sessions of each kind %s", async (_, args) => {
  const files = {
    "refetching.json": exportOf(REFETCHING, { id: "ses_top" }),
    "talk.json": export2Of(TALK, { parentID: "ses_top" }),
    "paused.json": export2Of(readingSession(16).map((entry) => ({ ...entry, minutes: entry.prompt ? 20 : 0 }))),
    "ends-compacted.json": exportOf([...readingSession(3), { compaction: "All was fine." }]),
    "fork.json": exportOf(readingSession(6), { title: "(fork #1)", time: { created: START + 12_500 } }),
    "models.json": exportOf(readingSession(6).map((entry, index) => ({ ...entry, model: index % 7 ? "tiered" : "m" }))),
  }
  const tiers = [{ above: 20_000, prices: { input: 6, output: 30, cacheRead: 0.6, cacheWrite: 7.5 } }]
  const report = await reportOn(files, { args: [".", ...args], models: { "mock/tiered": { tiers } } })
  expect(report.sessions).toHaveLength(5)
  for (const one of [report.total, ...report.sessions, ...report.sessions.flatMap(({ subagents }) => subagents)]) {
    expect(total(one.savedUsdBy)).toBeCloseTo(one.savedUsd, 9)
    const [without, withPlugin] = [one.without, one.with].map((bill) => bill.inputTokens + bill.outputTokens)
    expect(total(one.savedTokensBy)).toBeCloseTo(without - withPlugin, 3)
  }
})

describe("each part is what it says", () => {
  test("where nothing was pruned, all of the loss is the plugin's prompt, and the page gives no other reason", async () => {
    const files = { "a.json": exportOf(readingSession(14)) }
    const report = await reportOn(files, { dcp: { contextMode: "max" } })
    expect(report.total.savedUsdBy.ownPrompt).toBeCloseTo(report.total.savedUsd, 6)
    expect(renderPage(report)).toMatch(/Your settings called for no pruning in these\. The largest cost .* own prompt/)
  })

  test("a batch costs a write in place of a read of what stays, and then saves a read of what went at each step", async () => {
    const { savedUsdBy, batches, context } = await sessionOf(readingSession(14), { dcp: FORCED })
    const [{ step, freed }] = batches
    expect(batches).toHaveLength(1)
    const [frame, added] = [context.with[0], context.without[step - 1] - context.without[step - 2]]
    expect((-savedUsdBy.rewrites * 1e6) / ((context.with[step - 1] - frame - added) * (3.75 - 0.3))).toBeCloseTo(1, 1)
    expect((savedUsdBy.smallerRequests * 1e6) / (freed * (context.with.length - step + 1) * 0.3)).toBeCloseTo(1, 1)
    expect(savedUsdBy).toMatchObject({ summaries: 0, fetchingBack: 0, compactions: 0 })
  })

  test("summaries and fetching are counted once, apart from the rewrite", async () => {
    const talk = await sessionOf(TALK, { dcp: FORCED })
    const written = talk.with.outputTokens - talk.without.outputTokens
    const read = talk.with.inputTokens - total(talk.context.with)
    expect(written).toBeGreaterThan(0)
    expect(-talk.savedUsdBy.summaries * 1e6).toBeCloseTo(read * 3 + written * 15)

    const { harm, savedTokensBy, context, refetchedAt } = await sessionOf(REFETCHING, { dcp: FORCED })
    expect(harm.steps).toBe(1)
    // One more request, and the file again in the one after it.
    expect(-savedTokensBy.fetchingBack / (context.with[refetchedAt[0] - 1] + 1000)).toBeCloseTo(1, 1)
  })
})

describe("why it lost", () => {
  test("a batch just before the end, or just before a compaction", async () => {
    const ended = await sessionOf(readingSession(14), { dcp: FORCED })
    expect(whyLost(ended)).toMatch(
      /^The largest cost .* for caching the conversation again.* The session ended \d+ steps? after/,
    )
    const compacted = await sessionOf([...readingSession(14), { compaction: "Fine." }, ...readingSession(5)], {
      dcp: FORCED,
    })
    expect(whyLost(compacted)).toMatch(
      /^The largest cost .* for caching.* opencode compacted \d+ steps? after the last batch\.$/,
    )
  })

  test("a compaction that the plugin spared, and that made the other run's requests small", async () => {
    // The plugin keeps the protected files, which opencode's compaction takes.
    const pinned = times(5, (n) => reading(`spec${n}`, 8000))
    const entries = [{ prompt: "Read." }, ...pinned, ...readingSession(4), ...readingSession(20, 40)]
    const dcp = { protectedFilePatterns: ["spec*.ts"], compress: { minContextLimit: 0 } }
    const run = { dcp, models: FREE, args: ["a.json", "--window", "64K"] }
    const session = await sessionOf(entries, run)
    expect(session.compactedAt).toEqual({ without: [expect.any(Number)], with: [] })
    expect(whyLost(session)).toMatch(
      /^The largest cost was [\d.]+[KM] tokens for compactions.* 1 time without the plugin and 0 times.* larger in all\.$/,
    )
  })
})
