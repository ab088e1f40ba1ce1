import { expect, test } from "vitest"
import { renderPage } from "../../lib/report/page.ts"
import { renderTable } from "../../lib/report/table.ts"
import { exportOf, readingSession } from "../replay/sessions.ts"
import { reportOn } from "./run.ts"

const LONG = readingSession(40)
const SHORT = readingSession(1)

test("the table leads with what it covers, ranks the sessions, shows a loss as one, and gives its limits", async () => {
  const files = {
    "a.json": exportOf(SHORT, { title: "Short", parentID: "ses_0" }),
    "b.json": exportOf(LONG),
    "c.json": "",
  }
  const report = await reportOn(files)
  const table = renderTable(report)
  expect(table.split("\n").slice(0, 7)).toEqual([
    expect.stringContaining(`On 2 sessions, the plugin would have saved about $${report.total.savedUsd.toFixed(2)}`),
    expect.stringMatching(/^With the plugin, 0 of 123 steps had to fetch something again, against 0 without it/),
    "",
    expect.stringMatching(/^Period 202[56]-\d\d-\d\d/),
    "Prices $3.00 input, $15.00 output, $0.30 cache read, $3.75 cache write, for a million tokens",
    "Config none, so the defaults apply",
    "Skipped c.json: the file is empty",
  ])
  expect(table.split("\n\n")[2].split("\n")).toEqual([
    expect.stringMatching(/^ *Saved +Without +With +Change +Peak context +Refetched +Date +Session$/),
    expect.stringMatching(
      /\$[\d.]+ +\$[\d.]+ +\d+% less +[\d.]+K → [\d.]+K +0 → 0 of 120 +202[56]-\d\d-\d\d +Reading$/,
    ),
    expect.stringMatching(/^<?\$0\.01 loss .* \d+% more .* 0 → 0 of 3 .* Short ↳$/),
    expect.stringMatching(/ \d+% less .* 0 → 0 of 123 +Total$/),
  ])
  expect(table).toMatch(/^Why "Short" .* lost: The largest cost was <?\$0\.01 for the plugin's own prompt\./m)
  expect(table).toContain("A replay cannot know")
})

test("a loss in total is called a loss", async () => {
  expect(renderTable(await reportOn({ "a.json": exportOf(SHORT) }))).toMatch(
    /would have cost about <?\$[\d.]+ more, a loss of/,
  )
})

test("with no price the table is in tokens, and says why", async () => {
  const models = { "mock/m": { prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } } }
  const table = renderTable(await reportOn({ "a.json": exportOf(LONG) }, { models }))
  expect(table).toMatch(/would have saved about [\d.]+M tokens[\s\S]*No price for mock\/m/)
  expect(table).not.toContain("$")
})

test("sessions of one title and day are told apart by their files, and those in which nothing happened are one row", async () => {
  const files = { "old/a.json": LONG, "b.json": LONG, "c.json": SHORT, "d.json": SHORT }
  const exports = Object.entries(files).map(([name, entries]) => [name, exportOf(entries)])
  const table = renderTable(await reportOn(Object.fromEntries(exports)))
  expect(table).toMatch(
    /Reading \(a\.json\)\n.*Reading \(b\.json\)\n.* 0 of 6 +2 sessions in which nothing was pruned\n.*Total/,
  )
})

test("where only some steps have a price, the headline says what its dollars cover", async () => {
  const models = { "mock/free": { prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } } }
  const entries = [...SHORT, ...readingSession(2).map((entry) => ({ ...entry, model: "free" }))]
  const [headline] = renderTable(await reportOn({ "a.json": exportOf(entries) }, { models })).split("\n")
  expect(headline).toMatch(/\$[\d.]+ more.*, on the 3 of 9 steps that have a price\.$/)
})

test("the page draws each step of both runs and of the limit, and every batch", async () => {
  const report = await reportOn({ "a.json": exportOf(LONG) })
  const page = renderPage(report)
  expect([...page.matchAll(/points="([^"]+)"/g)].map(([, points]) => points.split(" ").length)).toEqual([120, 120, 120])
  const steps = report.sessions[0].batches.map(({ step }) => `${step}`)
  expect(page.match(/(?<=<summary>Step )\d+/g)).toEqual(steps)
  expect(page.match(/<line class="batch"/g)).toHaveLength(steps.length)
  expect(page).toContain("<code>read part1.ts</code>")
})

test("titles, paths and commands stay text, and the page loads nothing", async () => {
  const markup = '"><img src=x>\x1b[2J'
  const recorded = JSON.stringify(exportOf(LONG, { title: "PLACE", directory: "PLACE" }))
  const saved = recorded.replace(/PLACE|part1\b|check 1\b/g, JSON.stringify(markup).slice(1, -1))
  const report = await reportOn({ "a.json": saved }, { args: ["a.json", "<img>.json"] })
  const page = renderPage(report)
  expect(page).toContain("<bdi>&#34;&#62;&#60;img src=x&#62;")
  expect(page).toContain("<code>read /project/&#34;&#62;&#60;img")
  expect(page).not.toMatch(/<(img|script|link|iframe)|url\(|@import|href="[^#]/)
  expect(page + renderTable(report)).not.toContain("\x1b")
})
