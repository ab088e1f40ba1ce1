// MCP servers that come, change or do not fit, on a provider that refuses stale thinking.
import { fileURLToPath } from "node:url"
import { beforeAll, describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { dcp, eventually, fixture, ownHost, printing, sessionOn, sharedHost } from "../support/real/stage.js"
import { filler, lastText, times } from "../support/script.js"

const server = (name: string, ...args: string[]) => ({
  type: "local",
  command: [process.execPath, fileURLToPath(fixture(`${name}-server`)), ...args],
})
const SERVERS = { desk: server("desk", "57"), lab: server("lab") }
const sentDirectly = Object.entries(SERVERS).map(([name, one]) => [name, { ...one, codemode: false }])
const MCP = { 1: SERVERS, 2: { servers: Object.fromEntries(sentDirectly) } }
/** A gateway's alias, for which no host asks the provider to drop stale thinking. */
const GATEWAY = { wire: "anthropic", modelID: "team-opus" }

const thinking = (step) => ({ reasoning: "Let me see.", ...step })
const of = (prefix: string, { tools }) => tools.filter((name) => name.startsWith(prefix))

/** A model that makes these calls, and loads a tool only when it is not on offer. */
function using(...calls: string[]) {
  const step = ({ tools }) => {
    if (!calls.length) return thinking({ text: "Done." })
    const [load] = calls
    return thinking(tools.includes(load) ? { tool: calls.shift(), args: {} } : { tool: "dcp_tools", args: { load } })
  }
  return times(2 * calls.length + 1, () => step)
}

describe.each(HOSTS)("on $name", ({ start, version }) => {
  const host = sharedHost(start, { ...GATEWAY, models: { small: { window: 40_000 } }, config: { mcp: MCP[version] } })
  beforeAll(() =>
    eventually(async () => expect((await (await host.session()).say("hello")).text).toMatch(/desk_op1,.*lab_open/)),
  )

  test("a tool that its server adds can be called, and is not withdrawn", async () => {
    const session = await host.session()
    const last = await session.say("weigh", ...using("lab_open", "lab_weigh", "lab_weigh", "lab_label"))
    expect(lastText(last)).toContain("RAN-label")
    expect(
      session
        .sent()
        .map(({ tools }) => Number(tools.includes("lab_weigh")))
        .join(""),
    ).toMatch(/^0+1+$/)
  })

  test("late loads rewrite the cache once", async () => {
    const session = await host.session()
    // With no cache to lose, a load would be no loss.
    host.provider.usage = ({ tokens, tools }) => {
      const before = session.sent().at(-2)
      return { input: tokens, cached: before?.tools.join() === tools.join() ? before.tokens : 0 }
    }
    await session.say(
      "study",
      ...times(3, (n) => thinking({ calls: times(3, (k) => printing(host, `S${n}${k}`, 7000)) })),
    )
    await session.say("go ahead", ...using(...times(6, (n) => `desk_op${n}`)))
    expect(new Set(session.sent().map(({ tools }) => tools.join())).size).toBe(2)
  })

  test("a load that would overflow is cut down, and the session goes on", async () => {
    const session = await sessionOn(host, "small")
    const answer = lastText(await session.say("load", thinking({ tool: "dcp_tools", args: { load: ["desk"] } })))
    expect(answer).toMatch(/Loaded, .*Not loaded, since the context has no room/s)
    expect(of("desk_", await session.say("hello")).length).toBeGreaterThan(10)
  })

  test.runIf(version === 1)("a server that connects in mid-session is on demand at once", async () => {
    await host.api("POST", "/mcp/desk/disconnect")
    const session = await host.session()
    await session.say(filler("TICKET", 60_000), thinking({ text: "Read." }))
    await host.api("POST", "/mcp/desk/connect")
    const next = await session.say("Now use the desk.")
    expect([of("desk_", next), next.text.includes("desk_op1,")]).toEqual([[], true])
  })

  test.runIf(version === 1)("a server that was updated unseen costs one refusal, and no more", async () => {
    const session = await host.session()
    await session.say("hello", thinking({ text: "Hello." }))
    writeFiles(host.project, { updated: "" })
    await host.restart()
    const refused = await session.say("again").catch(() => session.sent().at(-1))
    expect(refused.invalid).toBe("thinking bound to a changed prefix")
    refused.invalid = undefined
    expect(lastText(await session.say("close it", ...using("lab_close")))).toContain("RAN-close")
  })
})

describe("on opencode 1", () => {
  const [{ start }] = HOSTS

  test.each(["responses", "gemini"])(
    "over %s, a later plugin's servers have their own sizes, whatever the prompt, the tokeniser and the rules",
    async (wire) => {
      const host = await ownHost(start, {
        wire,
        models: { dense: { tokenRatio: 1.7 } },
        after: [[fixture("adds-servers"), { desk: server("desk", "37"), tiny: server("desk", "2") }]],
        config: { permission: { "*": { "*": "allow", "*.env": "deny" } } },
        files: { "AGENTS.md": filler("RULES", 12_000) },
      })
      const ask = async () => {
        const session = await sessionOn(host, "dense")
        return { session, request: await session.say("hello", printing(host, "A")) }
      }
      await ask()
      const { session, request } = await ask()
      expect(of("desk_", request)).toEqual([])
      expect(await dcp(host, session, "context")).toMatch(/desk .* of 3[2-5]\.\dK;.*\n +tiny .* of [12]\.\dK;/)
      await host.api("POST", "/mcp/desk/disconnect")
      expect(of("tiny_", (await ask()).request)).toHaveLength(5)
    },
  )

  test("in code mode nothing is offered for loading, though the tools are known", async () => {
    const host = await ownHost(start, { config: { mcp: SERVERS } })
    await (await host.session()).say("hello")
    host.env.OPENCODE_EXPERIMENTAL_CODE_MODE = "1"
    await host.restart()
    const { tools, text } = await (await host.session()).say("hello")
    expect([tools.includes("execute"), tools.includes("dcp_tools"), text.includes("not loaded")]).toEqual([
      true,
      false,
      false,
    ])
  })
})
