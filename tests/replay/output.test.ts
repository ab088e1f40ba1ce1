import { expect, test } from "vitest"
import { renderPage } from "../../lib/replay/page.ts"
import { renderTable } from "../../lib/replay/table.ts"
import { reportOn } from "./run.ts"
import { exportOf, readingSession } from "./sessions.ts"

const LONG = readingSession(40)
const SHORT = readingSession(1)

test("the table has a row for each session and the total, shows a loss as one, and gives its limits", async () => {
  const files = {
    "a.json": exportOf(LONG),
    "b.json": exportOf(SHORT, { title: "Short", parentID: "ses_0" }),
    "c.json": "",
  }
  const report = await reportOn(files)
  const table = renderTable(report)
  expect(table.split("\n").slice(0, 4)).toEqual([
    expect.stringMatching(/^Without +With +Change +Peak context +Refetched +Session$/),
    expect.stringMatching(/\$[\d.]+ +\$[\d.]+ +-\d+% +[\d.]+K → [\d.]+K +0 of 120 +Reading$/),
    expect.stringMatching(/ \d+% loss .* 0 of 3 +Short ↳$/),
    expect.stringMatching(/ -\d+% .* 0 of 123 +Total$/),
  ])
  expect(table).toContain(`On 2 sessions, the plugin would have saved $${report.total.savedUsd.toFixed(2)}`)
  expect(table).toContain("Skipped c.json: the file is empty")
  expect(table).toContain("A replay cannot know")
})

test("a loss in total is called a loss", async () => {
  expect(renderTable(await reportOn({ "a.json": exportOf(SHORT) }))).toMatch(/would have cost \$[\d.]+ more, a loss of/)
})

test("with no price the table is in tokens, and says why", async () => {
  const models = { "mock/m": { prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } } }
  const table = renderTable(await reportOn({ "a.json": exportOf(LONG) }, { models }))
  expect(table).toMatch(/would have saved [\d.]+M tokens[\s\S]*No price for mock\/m/)
  expect(table).not.toContain("$")
})

test("sessions of one title go by their files' names", async () => {
  const table = renderTable(await reportOn({ "old/a.json": exportOf(SHORT), "b.json": exportOf(SHORT) }))
  expect(table).toMatch(/ {2}a\.json\n.* {2}b\.json\n/)
})

test("the page draws each step of both runs, and every batch", async () => {
  const report = await reportOn({ "a.json": exportOf(LONG) })
  const page = renderPage(report)
  expect([...page.matchAll(/points="([^"]+)"/g)].map(([, points]) => points.split(" ").length)).toEqual([120, 120])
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
