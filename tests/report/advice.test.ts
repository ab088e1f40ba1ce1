import { readFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { renderTable } from "../../lib/report/table.ts"
import { export2Of, exportOf, readingSession } from "../replay/sessions.ts"
import { writeFiles } from "../support/real/home.js"
import { folderWith, paste, readmeReport, reportOn, USER_CONFIG } from "./run.ts"

const LONG = readingSession(30, 6000)
const PAUSED = readingSession(8).map((entry) => ({ ...entry, minutes: entry.prompt ? 20 : 0 }))
const PRICES = ["--prices", "3,15,0.3,3.75"]
const HOST_CONFIG = ".config/opencode/opencode.json"
const DEFAULTS_FILE = readFileSync(new URL("../../dcp.config.jsonc", import.meta.url), "utf8")

const onAnthropic = (exported: object): string => JSON.stringify(exported).replaceAll('"mock"', '"anthropic"')

/** With the counts of a five-minute cache, which each pause has ended. */
function recordedWithShortCache(exported) {
  let sent = 0
  for (const [index, message] of exported.messages.entries()) {
    if (PAUSED[index].prompt) continue
    const read = PAUSED[index - 1].prompt ? 0 : sent
    sent = 10_000 + index * 1000
    Object.assign(message.info ?? message, { tokens: { input: 0, output: 50, cache: { read, write: sent - read } } })
  }
  return exported
}

const trialOf = (report, setting: RegExp) => report.advice.trials.find((trial) => setting.test(trial.setting))

function expectPromised(before, trial, after): void {
  expect(Math.abs(trial.savedUsd)).toBeGreaterThan(0.01)
  expect(after.total.with.usd).toBeCloseTo(before.total.with.usd - trial.savedUsd, 9)
  expect(after.total.harm).toEqual({ ...trial.harm, refetchUsd: expect.closeTo(trial.harm.refetchUsd, 9) })
  expect(after.advice.trials.map(({ file, line }) => file + line)).not.toContain(trial.file + trial.line)
}

test("each kind of advice, once pasted, gives what it promised to the README's command in the clone", async () => {
  const home = folderWith({
    "exports/long.json": exportOf(LONG),
    "exports/paused.json": onAnthropic(recordedWithShortCache(exportOf(PAUSED))),
  })
  const run = () => readmeReport([join(home, "exports"), "--window", "200K", ...PRICES], { HOME: home })
  let report = await run()
  expect([report.configFiles, report.warnings]).toEqual([[], []])
  for (const [setting, file, isNew] of [
    [/nearly full/, USER_CONFIG, true],
    [/upper limit/, USER_CONFIG, false],
    [/one-hour/, HOST_CONFIG, true],
  ] as const) {
    const trial = trialOf(report, setting)
    expect([trial.file, trial.wholeFile !== undefined]).toEqual([join(home, file), isNew])
    paste(trial)
    const after = await run()
    expectPromised(report, trial, after)
    report = after
  }
})

describe("the advice goes to the file that will win", () => {
  const MAX = { contextMode: "max" }
  const OURS = "git+file:///code/opencode-dcp"

  test.each([
    [".config/opencode/dcp.json", { ".config/opencode/dcp.json": MAX }],
    ["app/.opencode/dcp.jsonc", { [USER_CONFIG]: MAX, "app/.opencode/dcp.jsonc": MAX, "app/dcp.config.jsonc": {} }],
    ["app/dcp.config.jsonc", { [USER_CONFIG]: MAX, "app/dcp.config.jsonc": DEFAULTS_FILE }],
    ["app/opencode.json", { [USER_CONFIG]: {}, "app/opencode.json": { plugin: ["other", [OURS, MAX]] } }],
  ])("%s", async (file, configs) => {
    const home = folderWith(configs)
    const files = { "a.json": exportOf(LONG, { directory: join(home, "app") }), "b.json": exportOf(LONG.slice(0, 60)) }
    const run = () => reportOn(files, { home, advice: true })
    const before = await run()
    const trial = before.advice.trials.find((one) => one.file === join(home, file) && /contextMode/.test(one.line))
    expect(trial.inOptions).toBe(file.endsWith("opencode.json"))
    if (trial.inOptions) writeFiles(home, { [file]: `{ "plugin": [["${OURS}", { ${trial.line} }]] }` })
    else paste(trial)
    expectPromised(before, trial, await run())
  })

  test("and counts the sessions that it reaches, though they gave no cause for it", async () => {
    const home = folderWith({ [USER_CONFIG]: { ...MAX, compress: { maxContextLimit: "60%" } } })
    const onSmall = LONG.map((entry) => ({ ...entry, model: "small" }))
    const files = { "a.json": exportOf(LONG), "b.json": exportOf(onSmall) }
    const run = () =>
      reportOn(files, { home, advice: true, models: { "mock/small": { window: 128_000, compactsAt: 124_000 } } })
    const before = await run()
    paste(trialOf(before, /upper limit/))
    expectPromised(before, trialOf(before, /upper limit/), await run())
  })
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
    const home = folderWith({ [`${HOST_CONFIG}c`]: '{ "autoupdate": false } // mine' })
    const files = { "a.json": onAnthropic(recordedWithShortCache(write(PAUSED))) }
    const before = await reportOn(files, { home, advice: true })
    const { best } = before.advice
    expect([best.file, JSON.parse(`{${best.line}}`)]).toEqual([join(home, `${HOST_CONFIG}c`), config])
    // Whether the report learns of it from opencode, or from its file.
    expectPromised(
      before,
      best,
      await reportOn(files, { advice: true, models: { "anthropic/m": { cacheTtlMs: 3_600_000 } } }),
    )
    paste(best)
    expectPromised(before, best, await reportOn(files, { home, advice: true }))
  },
)

test("the table ends with the full path, and a whole file where there is none", async () => {
  const files = { "a.json": onAnthropic(exportOf(PAUSED)) }
  const home = folderWith({})
  const [, whole] = renderTable(await reportOn(files, { home, advice: true })).split(
    `save this as ${join(home, HOST_CONFIG)}:\n`,
  )
  expect(JSON.parse(whole)).toHaveProperty("provider.anthropic")
  writeFiles(home, { [HOST_CONFIG]: {} })
  const [, line] = renderTable(await reportOn(files, { home, advice: true })).split(
    `merge this into ${join(home, HOST_CONFIG)}:\n`,
  )
  expect(JSON.parse(`{${line}}`)).toEqual(JSON.parse(whole))
})

test("nothing is advised that gains under 3%", async () => {
  const report = await reportOn({ "a.json": exportOf(readingSession(3)) }, { advice: true })
  expect(report.advice.best).toBeUndefined()
  expect(renderTable(report)).toMatch(
    /Keep your settings\. The replay tried 2 other settings, and none gained 3% or more\.$/,
  )
})
