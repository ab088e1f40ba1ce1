import { fileURLToPath } from "node:url"
import { beforeAll, beforeEach, describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { answerPrompt } from "../support/real/permissions.js"
import { dcp, eventually, fixture, NO_ROUTINE, sharedHost, sideRequests } from "../support/real/stage.js"
import { lastText } from "../support/script.js"

const server = (tools: number, more = {}) => ({
  type: "local",
  command: [process.execPath, fileURLToPath(fixture("desk-server")), `${tools - 3}`],
  ...more,
})
const RULES = { desk_op5: "ask", desk_op6: "deny" }
const CONFIG = {
  1: { mcp: { desk: server(80) }, permission: RULES, agent: { strict: { permission: { dcp_tools: "deny" } } } },
  2: {
    // "far" is left in this host's code mode.
    mcp: { servers: { desk: server(80, { codemode: false }), far: server(40) } },
    permissions: Object.entries({ "*": "allow", ...RULES }).map(([action, effect]) => ({
      action,
      resource: "*",
      effect,
    })),
    agents: { strict: { permissions: [{ action: "dcp_tools", resource: "*", effect: "deny" }] } },
  },
}

const loading = (...load: string[]) => ({ tool: "dcp_tools", args: { load } })
const calling = (tool: string) => ({ tool, args: { text: "hi" } })
const deskTools = ({ tools }) => tools.filter((name) => name.startsWith("desk_"))
const schemaOf = ({ body }, name) => body.tools.find((tool) => tool.function.name === name)

describe.each(HOSTS)("MCP tools on $name", ({ start, version }) => {
  const host = sharedHost(start, { config: CONFIG[version], dcp: { mcp: { onDemand: false } } })
  const setting = (mcp) => writeFiles(host.configDir, { "dcp.jsonc": { ...NO_ROUTINE, mcp } })
  const firstRequest = async () => (await host.session()).say("hello")
  /** opencode 2 connects to its servers in the background. */
  const connected = () =>
    eventually(async () => expect(JSON.stringify((await firstRequest()).body)).toContain("desk_op1"))
  let whole: Awaited<ReturnType<typeof firstRequest>>

  beforeAll(async () => {
    if (version === 1) setting({})
    await connected()
    whole = host.provider.requests.findLast(({ main }) => main)
  })
  beforeEach(() => setting({}))

  test("all is sent until one request has been seen, or with the setting off; then a session starts under 16K", async () => {
    expect([deskTools(whole).length, whole.tools.includes("dcp_tools")]).toEqual([79, false])
    expect(whole.tokens).toBeGreaterThan(45_000)
    const first = await firstRequest()
    expect(first.tokens).toBeLessThan(16_000)
    expect([deskTools(first), first.tools.includes("dcp_tools")]).toEqual([[], true])
    expect(first.text).toContain("desk_op76")
    expect(first.text).not.toMatch(/desk_op6\b|not loaded.*far_/)
  })

  test("a call before its load says how; after it, the real tool runs, through a restart, a fork and a compaction", async () => {
    const session = await host.session()
    expect(lastText(await session.say("try", calling("desk_op1")))).toMatch(/dcp_tools \{\\?"load\\?":\[\\?"desk_op1/)
    const loaded = await session.say("load", loading("desk_op1"), calling("desk_op1"))
    expect(lastText(loaded)).toContain("RAN-op1 hi")
    expect(schemaOf(loaded, "desk_op1")).toEqual(schemaOf(whole, "desk_op1"))
    expect(await dcp(host, session, "context")).toMatch(
      /desk +1 of (79|80) tools sent, about \d+ of [34]\d\.\dK; [12] calls?/,
    )

    await session.compact()
    await host.restart()
    await connected()
    for (const one of [await session.fork(), session]) expect(deskTools(await one.say("go on"))).toEqual(["desk_op1"])
    expect(deskTools(await firstRequest())).toEqual([])
  })

  test("a loaded tool keeps its permissions, and a denied one cannot be loaded", async () => {
    const session = await host.session()
    expect(lastText(await session.say("load", loading("desk_op6")))).toContain("There is no tool")
    const asking = session.say("run", loading("desk_op5"), calling("desk_op5"))
    expect(await answerPrompt(host, session, "once")).toContain("desk_op5")
    expect(lastText(await asking)).toContain("RAN-op5")
  })

  test("a query finds tools and loads none", async () => {
    const request = await (await host.session()).say("find", { tool: "dcp_tools", args: { query: "memory" } })
    expect(lastText(request)).toContain("desk_load_memory: Recalls")
    expect(deskTools(request)).toEqual([])
  })

  test("chosen tools are always sent, and if the rest are few nothing changes", async () => {
    setting({ alwaysLoaded: ["desk_start_*"] })
    expect(deskTools(await firstRequest())).toEqual(["desk_start_job"])
    setting({ alwaysLoaded: ["desk_op??"] })
    expect((await firstRequest()).tools).toEqual(whole.tools)
  })

  test("an agent that may not load gets every tool, and so does a session with pruning off", async () => {
    const [strict, off] = [await host.session(), await host.session()]
    await strict.use({ agent: "strict" })
    expect(deskTools(await strict.say("hello"))).toHaveLength(79)
    await off.say("hello")
    await dcp(host, off, "off")
    expect(deskTools(await off.say("again"))).toHaveLength(79)
  })

  test("a subagent loads for itself", async () => {
    const since = host.provider.requests.length
    const steps = [loading("desk_op2"), calling("desk_op2"), { text: "report" }]
    host.provider.side = () => steps.shift()
    const args = { description: "job", prompt: "job", [version === 1 ? "subagent_type" : "agent"]: "general" }
    const parent = await (await host.session()).say("delegate", { tool: host.subagentTool, args })
    expect(lastText(sideRequests(host, since).at(-1))).toContain("RAN-op2")
    expect(deskTools(parent)).toEqual([])
  })

  test.runIf(version === 2)("a server that the host defers is left to it", async () => {
    setting({ alwaysLoaded: ["desk"] })
    const session = await host.session()
    expect((await session.say("hello")).tools).not.toContain("dcp_tools")
    expect(await dcp(host, session, "context")).toMatch(/far +40 tools, deferred by opencode; 0 calls/)
  })
})
