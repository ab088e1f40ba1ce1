import { execFileSync } from "node:child_process"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { dcp, ownHost, printing, work } from "../support/real/stage.js"
import { count, lastText, recalling, times } from "../support/script.js"

// Both files were written by @tarquinen/opencode-dcp 3.1.14 and opencode 1, in a scripted session.
const recorded = (name) => fileURLToPath(new URL(`../fixtures/legacy/${name}.json`, import.meta.url))
const [opencode1] = HOSTS

test("a session's blocks and pruned calls are imported on first use, and the state file is never changed", async () => {
  const host = await ownHost(opencode1.start)
  const { id } = JSON.parse(readFileSync(recorded("session"), "utf8")).info
  execFileSync(host.binary, ["import", recorded("session")], { cwd: host.project, env: host.env, stdio: "pipe" })
  const folder = join(host.dataDir, "storage", "plugin", "dcp")
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `${id}.json`), readFileSync(recorded("state")))

  const session = await host.session(id)
  const { text, messages } = await session.say("carry on")
  expect(text).not.toMatch(/RAW-(ONE|TWO|THREE)|dcp-message-id|^\[Compressed conversation section/m)
  expect(["ONE", "TWO", "THREE"].map((name) => count(text, `SUMMARY-${name}`))).toEqual([1, 1, 1])
  expect(text).toContain("RAW-LATER")
  const results = Object.fromEntries(messages.map(({ tool_call_id, content }) => [tool_call_id, content]))
  expect(results.call_dup).toMatch(/^\[dcp pruned/)
  expect(results.call_dup_again).toContain("RAW-DUP")
  expect(await dcp(host, session, "blocks")).toMatch(
    /(?:\n\w+ .*\n.* → .*your previous plugin (?:summarised|pruned) it){3}/,
  )
  expect(lastText(await session.say("get", recalling({ ref: "b3" })))).toContain("RAW-THREE")
  expect(readFileSync(join(folder, `${id}.json`))).toEqual(readFileSync(recorded("state")))
})

test("beside the other plugin, ours prunes nothing, keeps out of its way, and says why", async () => {
  const files = {
    "other/package.json": { name: "@tarquinen/opencode-dcp", type: "module", main: "index.js" },
    "other/index.js": 'export default { id: "other", server: async () => ({}) }',
  }
  const checkout = fileURLToPath(new URL("../..", import.meta.url))
  const host = await ownHost(opencode1.start, {
    files: { ...files, "opencode.json": { plugin: ["./other"] } },
    plugin: checkout,
  })
  const session = await host.session()
  const { text, tools } = await session.say("work", ...times(14, (n) => printing(host, `RAW-${n}.`, 2500)))
  expect(text).toContain("RAW-0.")
  expect(text).not.toMatch(/\[m0001\]|dcp_recall/)
  expect(tools).not.toContain("compress")
  expect(await dcp(host, session, "doctor")).toContain("Clashing plugins: @tarquinen/opencode-dcp is loaded too")
})

describe.each(HOSTS)("the other plugin's files on $name", ({ start, version }) => {
  test("prompt overrides replace the system text, the tool's description and a nudge", async () => {
    const overrides = { system: "MY-SYSTEM", "compress-range": "MY-TOOL", "turn-nudge": "<!-- note -->MY-NUDGE" }
    const files = Object.entries(overrides).map(([name, text]) => [`dcp-prompts/overrides/${name}.md`, text])
    const home = await ownHost(start, {
      userFiles: Object.fromEntries(files),
      dcp: {
        contextMode: "max",
        experimental: { customPrompts: true },
        compress: { minContextLimit: 0, nudgeFrequency: 2 },
      },
    })
    const session = await home.session()
    for (const n of times(8, (n) => n)) await session.say(`job ${n}`, ...work(home, 1, 3000))
    const { text, body } = session.sent().at(-1)
    expect(text).toMatch(/MY-SYSTEM[\s\S]*<dcp-note>MY-NUDGE Largest: m000\d/)
    expect(JSON.stringify(body.tools)).toContain("MY-TOOL")
  })

  test("a tool name or a file rule from opencode 1 protects on either host, and plugin options apply", async () => {
    const checkout = fileURLToPath(new URL("../..", import.meta.url))
    const host = await ownHost(start, {
      plugin: [checkout, { protectedFilePatterns: ["specs/**"] }],
      dcp: { commands: { protectedTools: [version === 1 ? "shell" : "bash"] } },
      files: { "specs/plan.md": "SPEC-TEXT ".repeat(200), "notes.md": "NOTES-TEXT ".repeat(200) },
    })
    const read = (path) => ({ tool: "read", args: { [host.pathKey]: join(host.project, path) } })
    const session = await host.session()
    await session.say("work", printing(host, "SHELL-TEXT"), read("specs/plan.md"), read("notes.md"))
    expect(await dcp(host, session, "sweep")).toContain("Swept 1 result")
    const { text } = await session.say("look")
    expect([...new Set(text.match(/(SHELL|SPEC|NOTES)-TEXT/g))]).toEqual(["SHELL-TEXT", "SPEC-TEXT"])
  })
})
