// The command as a program, on a machine with no opencode.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, test } from "vitest"
import { exportOf, readingSession } from "../replay/sessions.ts"
import { folderWith, USER_CONFIG } from "./run.ts"

const COMMAND = fileURLToPath(new URL("../../loaders/cli.js", import.meta.url))

function run(...args: string[]) {
  const cwd = folderWith({ "a.json": exportOf(readingSession(1)), [USER_CONFIG]: { noSuchSetting: 1 } })
  return {
    cwd,
    ...spawnSync(process.execPath, [COMMAND, ...args], { cwd, env: { HOME: cwd, PATH: cwd }, encoding: "utf8" }),
  }
}

test("standard output holds only the JSON, which tells of the config's faults and the missing prices", () => {
  const { status, stdout, stderr, cwd } = run("report", "a.json", "gone.json", "--json", "--html")
  expect(status, stderr).toBe(0)
  expect(stderr).toContain("[1/2] Reading")
  expect(existsSync(join(cwd, "dcp-report.html"))).toBe(true)
  expect(JSON.parse(stdout)).toMatchObject({
    total: { sessions: 1, inputRatio: expect.any(Number) },
    skipped: [{ source: "gone.json" }],
    warnings: [expect.stringContaining("noSuchSetting"), expect.stringContaining("No prices from opencode")],
  })
})

test.each([
  [["report", "gone.json"], 1, "Skipped gone.json: no such file"],
  [["report"], 2, '"opencode" was not found. Name it with --opencode PATH'],
  [["report", "a.json", "--html", "a.json/page.html"], 2, "The page cannot be written"],
  [["report", "--html=a.json"], 2, "a.json: it exists, and is not an earlier report"],
  [["report", "gone.json", "--html"], 1, "dcp-report.html was not written"],
  [["reprot"], 2, 'Unknown command "reprot"'],
])("%j exits with %i", (args, code, message) => {
  const { status, stdout, stderr } = run(...args)
  expect(stdout + stderr).toContain(message)
  expect(status).toBe(code)
})
