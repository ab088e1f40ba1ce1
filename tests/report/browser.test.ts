// The page in a real browser: the Chromium or Chrome on the PATH, or the one that CHROME_PATH names.
import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { pathToFileURL } from "node:url"
import { type Browser, chromium, type Page } from "playwright-core"
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { savePage } from "../../lib/report/page-file.ts"
import { exportOf, reading, readingSession } from "../replay/sessions.ts"
import { times } from "../support/script.js"
import { folderWith, reportOn } from "./run.ts"

const executablePath =
  process.env.CHROME_PATH ??
  ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)))
    .find((path) => existsSync(path))

const TITLE = '<img src=x onerror="alert(1)"> Long work'
const LINE = "const total = add(the first amount, the second amount)"

function sessions(): object {
  const { call } = reading("first", 500)
  const long = [
    { prompt: "Read." },
    { call: { ...call, output: `${call.output}\n${LINE}\n${call.output}` } },
    ...readingSession(24),
    { prompt: "Change it." },
    { call: { tool: "edit", args: { ...call.args, oldString: LINE, newString: "0" }, output: "ok" } },
  ]
  const quiet = times(40, (n) => [`quiet${n}.json`, exportOf(readingSession(1, 200), { title: `Question ${n}` })])
  return { ...Object.fromEntries(quiet), "work.json": exportOf(long, { title: TITLE }), "broken.json": "" }
}

// Where there is no browser the rest of the tests still run. .ci/run names one, so there these always do.
describe.skipIf(!executablePath)("the page in a browser", () => {
  let browser: Browser
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath,
      args: ["--disable-background-networking", "--disable-component-update"],
    })
  })
  afterAll(() => browser?.close())

  async function open(files: object, width: number, run: { args?: string[]; dcp?: object }): Promise<Page> {
    const directory = folderWith(files)
    savePage(await reportOn(files, { directory, advice: true, ...run }), directory, "page.html")
    const page = await browser.newPage({ viewport: { width, height: 800 } })
    const requests: string[] = []
    page.on("request", (request) => requests.push(request.url()))
    onTestFinished(() => expect(requests).toHaveLength(1))
    await page.goto(pathToFileURL(join(directory, "page.html")).href)
    return page
  }

  const topOf = async (page: Page, selector: string): Promise<number> => (await page.locator(selector).boundingBox()).y

  test.each([1200, 360])("at %i pixels it leads from the total to a session and back", async (width) => {
    const page = await open(sessions(), width, { args: [".", "--window", "64K"] })
    expect(await page.locator("h1").innerText()).toMatch(/^On 41 sessions, the plugin would have /)
    expect(await page.locator(".covers").innerText()).toMatch(
      /Period[\s\S]*\$3\.00 input[\s\S]*broken\.json: the file is empty/,
    )

    // Harm stands beside the saving, with and without the plugin, before any scrolling.
    const top = page.locator("body > .figures")
    expect(await top.innerText()).toMatch(/Saved[\s\S]*Without\s+\$[\s\S]*With\s+\$[\s\S]*Refetched\s+1 → 1 of/)
    expect(await page.locator(".lead").innerText()).toMatch(/^With the plugin, 1 of \d+ steps .* against 1 without it/)
    const { y, height } = await top.boundingBox()
    expect(y + height).toBeLessThan(600)
    expect((await page.locator("#sessions tfoot").innerText()).match(/\$\d+\.\d\d/g)).toHaveLength(3)

    const rows = page.locator("#sessions tbody tr:visible")
    expect(await rows.allInnerTexts()).toEqual([
      expect.stringMatching(/^<img src=x onerror="alert\(1\)"> Long work 202\d-[\s\S]*\$[\s\S]*1 → 1 of 74$/),
      expect.stringContaining("40 sessions in which nothing was pruned"),
    ])
    await page.locator("#quiet summary").click()
    expect(await rows.count()).toBe(42)
    expect(await page.locator("#harm tbody tr").allInnerTexts()).toContainEqual(
      expect.stringMatching(/^Blind edits.*\s1\s+1\s+1$/),
    )

    await page.getByRole("link", { name: TITLE }).click()
    expect(await topOf(page, "#s0")).toBeCloseTo(0, -1)
    const section = page.locator("#s0")
    for (const summary of await section.locator("> details > summary").all()) await summary.click()
    expect(await section.innerText()).toMatch(
      /each step, in tokens[\s\S]*compaction ran 2 times without[\s\S]*Step \d+: freed [\d.]+K tokens, because \w+[\s\S]*Step 74 repeated:\s+read first\.ts/,
    )
    const drawn = await section
      .locator(".compaction.without")
      .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().width))
    expect(drawn).toEqual([expect.closeTo(13, -1), expect.closeTo(13, -1)])

    const overflows = await page
      .locator("table, pre, figure")
      .evaluateAll((all) => all.filter((one) => one.getBoundingClientRect().right > innerWidth - 15).length)
    expect([overflows, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([0, width])
    await section.getByRole("link", { name: "Back to the sessions" }).click()
    expect(await topOf(page, "#sessions")).toBeCloseTo(0, -1)
  })

  test("it says why a session lost, and ends with the advice", async () => {
    // The limit forces a batch shortly before the end.
    const files = { "a.json": exportOf(readingSession(14)) }
    const page = await open(files, 360, { dcp: { contextMode: "max", compress: { maxContextLimit: 60_000 } } })
    const section = page.locator("#s0")
    expect(await section.innerText()).toMatch(
      /Why it lost\. The largest cost was \$[\d.]+ for caching the conversation again/,
    )
    expect(await page.locator("section").last().innerText()).toMatch(
      /^What to change[\s\S]*against your settings, not against no plugin[\s\S]*Your settings/,
    )

    // The batch cites the limit, so the chart draws it: just above the largest request with the plugin.
    await section.getByText("of pruning, and what").click()
    await section.locator("details details summary").first().click()
    expect(await section.innerText()).toMatch(
      /because the request was over the limit[\s\S]*Taken because [\s\S]*read part\d+\.ts/,
    )
    expect(await section.locator("text.limit").textContent()).toBe("upper limit, 60.0K")
    const [limit, sent] = [await topOf(page, "#s0 polyline.limit"), await topOf(page, "#s0 polyline.with")]
    expect(Math.abs(sent - limit)).toBeLessThan(15)

    // Every amount is to the cent, and a loss is called one and is red.
    const text = await page.locator("body").innerText()
    expect(text.match(/-\$|-\d+%|\$\d+(?!\d|\.\d\d\b)/g)).toBeNull()
    const colours = (pattern: RegExp) =>
      page
        .locator(".figures, table")
        .getByText(pattern)
        .evaluateAll((all) => [...new Set(all.map((one) => getComputedStyle(one).color))])
    expect(await colours(/ loss$/)).toEqual(["rgb(207, 34, 46)"])
    expect(await colours(/^\$[\d.]+$/)).not.toContain("rgb(207, 34, 46)")
  })
})
