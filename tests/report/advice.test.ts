import { expect, test } from "vitest"
import { renderTable } from "../../lib/report/table.ts"
import { export2Of, exportOf, readingSession } from "../replay/sessions.ts"
import { reportOn } from "./run.ts"

const pasted = (line: string): object => JSON.parse(`{${line}}`)

test("the advised line, once pasted, gives the dollars and the harm that were promised", async () => {
  const files = { "a.json": exportOf(readingSession(30, 6000)) }
  const dcp = { contextMode: "max" }
  const report = await reportOn(files, { advice: true, dcp })
  const { best, trials } = report.advice
  expect([trials.length, best]).toEqual([2, trials[0]])
  expect(trials[0].savedUsd).toBeGreaterThanOrEqual(trials[1].savedUsd)
  const { total } = await reportOn(files, { dcp: { ...dcp, ...pasted(best.line) } })
  expect(report.total.with.usd - total.with.usd).toBeCloseTo(best.savedUsd, 9)
  expect(total.harm).toEqual(best.harm)
  expect(renderTable(report).split("\n").slice(-2)).toEqual(["To use it, merge this into dcp.jsonc:", `  ${best.line}`])
})

test.each([
  [
    exportOf,
    { provider: { anthropic: { models: { m: { options: { cacheControl: { type: "ephemeral", ttl: "1h" } } } } } } },
  ],
  [export2Of, { providers: { anthropic: { models: { m: { settings: { cache: { ttl: "1h" } } } } } } }],
])(
  "a user who pauses between prompts is told of the one-hour cache, in the host's own format: %o",
  async (write, config) => {
    const paused = readingSession(8).map((entry) => ({ ...entry, minutes: entry.prompt ? 20 : 0 }))
    const files = { "a.json": JSON.stringify(write(paused)).replaceAll('"mock"', '"anthropic"') }
    const { advice, total } = await reportOn(files, { advice: true })
    expect([advice.best.file, pasted(advice.best.line)]).toEqual(["opencode.json", config])
    const hourly = await reportOn(files, { models: { "anthropic/m": { cacheTtlMs: 3_600_000 } } })
    expect(total.with.usd - hourly.total.with.usd).toBeCloseTo(advice.best.savedUsd, 9)
  },
)

test("nothing is advised that gains under 3%", async () => {
  const report = await reportOn({ "a.json": exportOf(readingSession(3)) }, { advice: true })
  expect(report.advice.best).toBeUndefined()
  expect(renderTable(report)).toMatch(
    /Keep your settings\. The replay tried 2 other settings, and none gained 3% or more\.$/,
  )
})
