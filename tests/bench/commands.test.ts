import { spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll, describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"

const folder = mkdtempSync(join(tmpdir(), "dcp-bench-"))
afterAll(() => rmSync(folder, { recursive: true }))

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url))

const run = (script: string, ...args: string[]) =>
  spawnSync("npm", ["--prefix", CHECKOUT, "run", "--silent", script, "--", ...args], { cwd: folder, encoding: "utf8" })

const time = { created: 1, updated: 1, start: 1, end: 2 }
const model = { providerID: "mock", modelID: "m" }
const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } }
const user = (text: string) => ({ info: { role: "user", agent: "build", model }, parts: [{ type: "text", text }] })
const step = (part: object) => ({
  info: { role: "assistant", ...model, agent: "build", mode: "build", path: { cwd: "/", root: "/" }, cost: 0, tokens },
  parts: [part],
})
const call = (tool: string, input: object, output: string) =>
  step({
    type: "tool",
    callID: "c",
    tool,
    state: { status: "completed", input, output, title: "", metadata: {}, time },
  })

const TRACE = join(folder, "executed")
const LINE = "export const answer = computeTheAnswer()"
const session = {
  info: { slug: "tiny", projectID: "global", directory: "/", title: "tiny", version: "1.19.5", time },
  messages: [
    user("fix it"),
    call("bash", { command: `touch ${TRACE}` }, "ok"),
    call("write", { filePath: TRACE, content: "" }, "ok"),
    call("read", { filePath: "a.ts" }, LINE),
    call("edit", { filePath: "a.ts", oldString: LINE, newString: "" }, "ok"),
    step({ type: "text", text: "Fixed." }),
  ],
}

writeFiles(folder, {
  "tiny & new.json": session,
  "powershell.json": Buffer.from(`\ufeff${JSON.stringify(session)}`, "utf16le"),
  "cut.json": JSON.stringify(session).slice(0, 100),
  "other.json": { name: "something else" },
  "broken.json": { messages: [step({ type: "tool" })] },
  "unanswered.json": { messages: [user("hello")] },
})

describe("npm run bench", () => {
  test("replays an export, prints its row, draws both runs and executes nothing", () => {
    const { status, stdout, stderr } = run("bench", "tiny & new.json", "--chart", "out/chart.svg")
    expect(status, stderr).toBe(0)
    expect(stderr).toContain("[1/1] tiny & new, with the plugin")
    expect(stdout).toMatch(/^tiny & new( +\d\.\d{3}){4} +0 of 1 +0 +0$/m)
    const svg = readFileSync(join(folder, "out/chart.svg"), "utf8")
    expect([...svg.matchAll(/points="([^"]+)"/g)].map(([, points]) => points.split(" ").length)).toEqual([5, 5])
    expect(svg).toContain("tiny &#38; new")
    expect(existsSync(TRACE)).toBe(false)
  })

  test.each([
    ["missing.json", "missing.json: no such file"],
    [".", ".: it is not a regular file"],
    ["cut.json", "cut.json: not JSON, or cut short"],
    ["other.json", "other.json: not a session export (messages:"],
    ["broken.json", "broken.json: not a session export (messages.0.parts.0: a tool part needs"],
    ["unanswered.json", "unanswered.json: the session has no model steps"],
    ["--fast", "Unknown option '--fast'"],
  ])("refuses %s before it replays anything", (argument, message) => {
    const { status, stderr } = run("bench", "powershell.json", argument)
    expect(stderr.slice(0, message.length)).toBe(message)
    expect(status).toBe(2)
  })
})

test("npm run bench:latency times a session made from an export", () => {
  const { stdout, stderr } = run("bench:latency", "20", "tiny & new.json")
  expect(stdout, stderr).toMatch(/^20 messages: \d+ ms on the first request, a median of [\d.]+ ms after/)
})

test("npm start shows the plugin sending less", () => {
  const { stdout, stderr } = run("start")
  const [, without, withPlugin] = /^edit src\/route-20.js +(\d+) +(\d+)/m.exec(stdout.replaceAll(",", "")) ?? []
  expect(Number(without), stderr).toBeGreaterThan(60_000)
  expect(Number(withPlugin)).toBeLessThan(Number(without) / 2)
})
