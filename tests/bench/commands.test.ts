import { spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll, expect, test } from "vitest"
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
})

test("npm run bench replays an export, and executes nothing", () => {
  const { stdout, stderr } = run("bench", "tiny & new.json", "--prices", "3,15,0.3,3.75")
  expect(stdout, stderr).toMatch(/^On 1 session, the plugin would have /)
  expect(existsSync(TRACE)).toBe(false)
})

test.each([
  ["missing.json", "missing.json: no such file"],
  [".", ".: it is not a regular file"],
  ["cut.json", "cut.json: not JSON, or cut short"],
  ["other.json", "other.json: not a session export (messages:"],
  ["broken.json", "broken.json: not a session export (messages.0.parts.0: a tool part needs"],
  ["--fast", "Unknown option '--fast'"],
])("a benchmark refuses %s before it starts a host", (argument, message) => {
  const { status, stderr } = run("bench:latency", "20", "powershell.json", argument)
  expect(stderr.slice(0, message.length)).toBe(message)
  expect(status).toBe(2)
})

test.each(["1", "2"])("npm run bench:latency times a session made from an export, on opencode %s", (host) => {
  const { stdout, stderr } = run("bench:latency", "--host", host, "20", "tiny & new.json")
  expect(stdout, stderr).toMatch(/^20 messages: \d+ ms on the first request, a median of [\d.]+ ms after/)
})

test("npm start shows the plugin sending less", () => {
  const { stdout, stderr } = run("start")
  const [, without, withPlugin] = /^edit src\/route-20.js +(\d+) +(\d+)/m.exec(stdout.replaceAll(",", "")) ?? []
  expect(Number(without), stderr).toBeGreaterThan(60_000)
  expect(Number(withPlugin)).toBeLessThan(Number(without) / 2)
})
