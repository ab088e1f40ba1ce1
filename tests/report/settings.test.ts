import { readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { renderPage } from "../../lib/report/page.ts"
import { renderTable } from "../../lib/report/table.ts"
import { export2Of, exportOf, readingSession } from "../replay/sessions.ts"
import { writeFiles } from "../support/real/home.js"
import { folderWith, reportOn, USER_CONFIG } from "./run.ts"

const SHORT = readingSession(1, 200)
const DEFAULTS_FILE = readFileSync(new URL("../../dcp.config.jsonc", import.meta.url), "utf8")

/** A price shows in the report, whichever file gave it. */
const priced = (output: number) => ({ provider: { prices: { output } } })
const bySource = ({ sessions }, pick) => Object.fromEntries(sessions.map((one) => [one.source, pick(one)]))
const priceOf = ({ models }): number => models[0].prices.output

test("each session has the user's settings and its own project's, and none of the folder where the report runs", async () => {
  const home = folderWith({
    [USER_CONFIG]: priced(1),
    "a/.opencode/dcp.jsonc": priced(2),
    "b/dcp.config.jsonc": priced(3),
    "c/opencode.json": { plugins: [{ package: "../clone", options: priced(4) }] },
    "d/opencode.json": { plugin: [["@tarquinen/opencode-dcp@latest", priced(5)]] },
    "clone/package.json": { name: "opencode-dcp" },
    "clone/dcp.config.jsonc": DEFAULTS_FILE,
    "clone/.opencode/dcp.jsonc": priced(6),
  })
  const files = {
    "a.json": exportOf(SHORT, { directory: join(home, "a/src") }),
    "b.json": export2Of(SHORT, { location: { directory: join(home, "b/src") }, subpath: "src" }),
    "c.json": export2Of(SHORT, { location: { directory: join(home, "c") } }),
    "d.json": exportOf(SHORT, { directory: join(home, "d") }),
    "windows.json": exportOf(SHORT, { directory: "D:\\work" }),
    "nowhere.json": exportOf(SHORT, { directory: "" }),
  }
  const directory = join(home, "clone")
  writeFiles(directory, files)
  const report = await reportOn(files, { home, directory })
  expect(bySource(report, priceOf)).toEqual({
    "a.json": 2,
    "b.json": 3,
    "c.json": 4,
    "d.json": 1,
    "windows.json": 1,
    "nowhere.json": 1,
  })
  const read = [USER_CONFIG, "a/.opencode/dcp.jsonc", "b/dcp.config.jsonc", "c/opencode.json", "d/opencode.json"].map(
    (file) => join(home, file),
  )
  expect(report.configFiles).toEqual(read)
  expect(bySource(report, ({ configFiles }) => configFiles)["b.json"]).toEqual([read[0], read[2]])
  for (const file of read) for (const text of [renderTable(report), renderPage(report)]) expect(text).toContain(file)
  // The clone's file of defaults would change nothing, so it is no cause for a warning.
  expect(report.warnings.filter((warning) => warning.includes("is not read"))).toEqual([
    expect.stringContaining(`${join(directory, ".opencode/dcp.jsonc")} is not read for these sessions`),
  ])
})

test.each([
  [
    { "app/dcp.config.jsonc": DEFAULTS_FILE },
    `~/${USER_CONFIG}: "contextMode" is overridden by ~/app/dcp.config.jsonc`,
  ],
  [
    { ".config/opencode/dcp.config.jsonc": {} },
    `~/${USER_CONFIG}: ~/.config/opencode/dcp.config.jsonc is read instead`,
  ],
  ...[
    "app/dcp.jsonc",
    "app/.opencode/dcp.config.json",
    ".config/dcp.jsonc",
    `${USER_CONFIG}.txt`,
    ".opencode/dcp.json",
  ].map((file) => [
    { [file]: priced(1), "app/.opencode/other": "" },
    `~/${file} is not read for these sessions. Its settings belong in ~/${USER_CONFIG}, or .opencode/dcp.jsonc in a session's own project.`,
  ]),
])("a config that is shadowed or misplaced is named: %#", async (configs, warning) => {
  const home = folderWith({ [USER_CONFIG]: { contextMode: "max" }, ...configs })
  const { warnings } = await reportOn({ "a.json": exportOf(SHORT, { directory: join(home, "app") }) }, { home })
  expect(warnings.map((text) => text.replaceAll(home, "~"))).toEqual([warning])
})

test("a project's toolActions say what its own sessions' calls did", async () => {
  const home = folderWith({ "app/dcp.config.jsonc": { toolActions: { run: "shell" } } })
  const entries = readingSession(60).map(({ call, ...entry }) =>
    call?.tool === "bash" ? { call: { ...call, tool: "run" } } : { call, ...entry },
  )
  const files = { "a.json": exportOf(entries, { directory: join(home, "app") }), "b.json": exportOf(entries) }
  const hasCommands = ({ batches }): boolean => JSON.stringify(batches).includes("ran check 1")
  expect(bySource(await reportOn(files, { home }), hasCommands)).toEqual({ "a.json": true, "b.json": false })
})
