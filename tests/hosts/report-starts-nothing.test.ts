// The report's private opencode, in a home where a server has things to start.
import { execFile, execFileSync } from "node:child_process"
import { readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { ownHost } from "../support/real/stage.js"

const COMMAND = fileURLToPath(new URL("../../loaders/cli.js", import.meta.url))
const SERVER = { type: "local", command: ["sh", "-c", "touch ~/started-server"] }
const PLUGIN = `import { writeFileSync } from "node:fs"
writeFileSync(process.env.HOME + "/started-plugin", "")
export default { id: "mine", server: async () => ({}), setup() {} }`

/** On opencode 2's database, by the Bun in its binary. */
function query(host, sql: string) {
  const code = `const { Database } = require("bun:sqlite")
    console.log(JSON.stringify(new Database("opencode.db").query(process.env.SQL).all()))`
  const env = { BUN_BE_BUN: "1", SQL: sql }
  return JSON.parse(String(execFileSync(host.binary, ["-e", code], { cwd: host.dataDir, env })))
}

test.each(HOSTS)("the report starts no MCP server, plugin or schedule of $name", async ({ start, version }) => {
  const config =
    version === 1
      ? { mcp: { mine: SERVER } }
      : { mcp: { servers: { mine: SERVER } }, experimental: { schedules: true } }
  const host = await ownHost(start, { plugin: "none", config, userFiles: { "plugins/mine.js": PLUGIN } })
  const session = await host.session()
  await session.say("hello")
  if (version === 2) {
    const schedule = { sessionID: session.id, when: { in: "1 hour" }, prompt: "JOB" }
    expect((await host.api("POST", "/api/experimental/schedule", schedule)).status).toBe(200)
  }
  process.kill(host.pid, "SIGKILL")
  const due = version === 2 ? query(host, "UPDATE schedule SET next_due_at = 1 RETURNING *") : []
  const inHome = (pattern: RegExp) => readdirSync(host.home).filter((name) => pattern.test(name))
  expect(inHome(/^started-/)).toEqual(["started-plugin", "started-server"])
  for (const name of inHome(/^started-/)) rmSync(join(host.home, name))
  const calls = host.provider.requests.length

  const args = [COMMAND, "report", "--json", "--opencode", host.binary]
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: host.project, env: host.env })
  expect(JSON.parse(stdout).sessions).toMatchObject([{ id: session.id, models: [{ name: "mock/m", priced: true }] }])
  expect(inHome(/^started-|^opencode-dcp-/)).toEqual([])
  expect(host.provider.requests).toHaveLength(calls)
  if (version === 2) expect(query(host, "SELECT * FROM schedule")).toEqual(due)
})
