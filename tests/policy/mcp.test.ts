import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { runs, setUp, shell, work } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { times } from "../support/script.js"

const toolsOf = (server: string, names: string[], tokens = 500) =>
  names.map((name) => ({ name: `${server}_${name}`, server, tokens }))
const ops = (server: string, length: number) =>
  toolsOf(
    server,
    times(length, (n) => `op${n}`),
  )
const namesOf = (tools) => tools.map(({ name }) => name)

const HUB = [...toolsOf("hub", ["get_issue", "listIssues", "add_issue_comment", "get_file"]), ...ops("hub", 56)]
const DOCS = toolsOf("docs", ["find", "fetch"])
/** Keeps pruning out of the figures. */
const NO_PRUNING = { contextMode: "max" }

const loading = (...load: string[]) => ({ tool: "dcp_tools", args: { load } })

function withTools(mcp = [...HUB, ...DOCS], options = {}) {
  const { world, session } = setUp({ frame: 8000, ...options })
  session.mcp = mcp
  const sent = async () => (await session.say("go on")).tools
  const answer = async (args) => {
    await session.say("ask", { tool: "dcp_tools", args })
    return session.lastResult
  }
  return { world, session, sent, answer }
}

/** A step that is a number prints that many tokens. One that is a name calls that tool, after a load if it needs one. */
async function play(session, steps) {
  session.user("Do the work.")
  for (const [n, step] of steps.entries()) {
    const call = typeof step === "number" ? shell(`RAW-${n}`, step) : { tool: step, output: "ok" }
    const isMissing = ({ tools }) => typeof step === "string" && !tools.includes(step)
    await session.step((request) => (isMissing(request) ? loading(step) : call))
    if (isMissing(session.requests.at(-1))) await session.step(call)
  }
  await session.step()
}

/** In tokens of plain input, by the provider's own counts. */
const billOf = ({ stored }) =>
  stored.reduce(
    (sum, { info: { tokens } }) => sum + (tokens ? tokens.cache.read * 0.1 + tokens.cache.write * 1.25 : 0),
    0,
  )

async function bills(mcp, steps, options = {}) {
  const [plain, { session }] = [{ enabled: false }, NO_PRUNING].map((dcp) =>
    withTools(mcp, { window: 1_000_000, ...options, dcp }),
  )
  for (const one of [plain.session, session]) await play(one, steps)
  return { plain: billOf(plain.session), bill: billOf(session), shown: (session.ledger.saved.usd * 1e6) / 3, session }
}

describe("the bet", () => {
  test("in any order of work and calls the loss keeps to the stake, and the saving that is shown is the real one", async () => {
    const step = fc.oneof(fc.constantFrom(300, 2000, 12_000, 30_000), fc.nat(119))
    const property = fc.asyncProperty(
      fc.integer({ min: 11, max: 60 }),
      fc.array(step, { minLength: 3, maxLength: 24, size: "max" }),
      fc.constantFrom(1, 1.6),
      async (size, picks, tokenRatio) => {
        const mcp = [...ops("a", size), ...ops("b", size)]
        const steps = picks.map((pick) => (pick < 120 ? mcp[pick % mcp.length].name : pick))
        const { plain, bill, shown } = await bills(mcp, steps, { tokenRatio })
        expect(bill - plain).toBeLessThanOrEqual(Math.max(plain * 0.35, 1.25 * tokenRatio * (8000 + 54_000)))
        expect(Math.abs(shown - (plain - bill))).toBeLessThanOrEqual(plain * 0.05)
      },
    )
    await fc.assert(property, runs(25))
  })

  test.each([
    ["six tools after 60K", [20_000, 20_000, 20_000, ...times(12, (n) => `hub_op${n >> 1}`)], 1.2],
    ["one tool after 150K, and then the end", [...times(5, () => 30_000), "hub_op1"], 1.2],
    ["a new tool after each 8K", times(12, (n) => [8000, `hub_op${n}`]).flat(), 1.2],
    ["three tools in slow work", times(60, (n) => (n % 20 === 10 ? `hub_op${n - 10}` : 500)), 0.8],
    ["three tools at the start", ["hub_get_issue", "hub_op1", "docs_find", ...times(60, () => 500)], 0.7],
    ["no tool in slow work", times(60, () => 500), 0.5],
  ])("%s", async (_name, steps, most) => {
    const { plain, bill } = await bills([...HUB, ...DOCS], steps)
    expect(bill / plain).toBeLessThan(most)
  })

  test("the saving that is shown is the real one in a short session too, if the provider does not count its writes", async () => {
    const steps = [5000, "hub_op1", "hub_op2", "hub_op3"]
    const { plain, bill } = await bills(HUB, steps)
    const { session } = withTools(HUB, { window: 1_000_000, dcp: NO_PRUNING })
    const add = session.add.bind(session)
    const uncounted = ({ cache: { read, write } }) => ({ input: write, cache: { read, write: 0 } })
    session.add = (role, parts, more) => add(role, parts, more && { tokens: uncounted(more.tokens) })
    await play(session, steps)
    expect(Math.abs((session.ledger.saved.usd * 1e6) / 3 - (plain - bill))).toBeLessThan(plain * 0.05)
  })

  test("tools that were sent to end the bet are hidden again once that is cheap, but for those in use", async () => {
    const { session } = withTools()
    await play(session, [30_000, 30_000, "hub_op3"])
    expect(session.requests.at(-1).tools).toHaveLength(62)
    expect((await session.say("TASK", ...work(70))).tools).toEqual(["hub_op3"])
  })

  test("a load brings what is on the same subject, or a small server; late in a session, everything", async () => {
    const { session, answer } = withTools(undefined, { dcp: NO_PRUNING })
    expect(await answer({ load: ["hub_get_issue"] })).toContain("With them: hub_add_issue_comment, hub_listIssues.")
    expect(await answer({ load: ["docs_find"] })).toContain("With them: docs_fetch.")
    await play(session, [...times(12, () => 2500), "hub_op1"])
    expect(session.requests.at(-1).tools).toHaveLength(62)
  })

  test("loads in one step count once", async () => {
    const { session } = withTools()
    await session.say("load", { calls: [loading("hub_op1"), loading("docs")] })
    expect(await session.command("stats")).toMatch(/MCP tools +on demand; 1 load rewrote the cache, \$0\.02\d+ of it/)
  })
})

describe("the gate", () => {
  test("up to 10,000 tokens nothing is hidden, and a tool of unknown size neither counts nor is hidden", async () => {
    const unknown = { name: "new_tool", server: "new" }
    expect(await withTools([...HUB.slice(0, 20), unknown]).sent()).toHaveLength(21)
    expect(await withTools([...HUB, unknown]).sent()).toEqual(["new_tool"])
  })

  test("a session under way changes over only once its cache is cold, and keeps what it has called", async () => {
    const dcp = { ...NO_PRUNING, mcp: { onDemand: false } }
    const { world, session, sent } = withTools(undefined, { dcp })
    await play(session, ["hub_op3", 20_000, 10_000])
    dcp.mcp.onDemand = true
    world.restart()
    expect(await sent()).toHaveLength(62)
    world.pause(90)
    expect(await sent()).toEqual(["hub_op3"])
  })

  test("a change of the host's makes ours free, and takes the waiting batch and the stale thinking with it", async () => {
    const { session } = withTools([], { bindsReasoning: true })
    await session.say("TASK", ...work(20).map((step) => ({ ...step, reasoning: "THOUGHT" })))
    const before = session.requests.at(-1).tokens
    session.mcp = HUB
    const { tools, tokens, messages } = await session.say("go on")
    expect([tools, tokens > before * 0.9, JSON.stringify(messages).includes("THOUGHT")]).toEqual([[], false, false])
  })

  test("/dcp off gives the size and the price of sending every tool", async () => {
    const { session, sent } = withTools()
    await sent()
    const [, size, anew] = /history, ([\d.]+)K tokens\. .* cache ([\d.]+)K tokens anew/.exec(
      await session.command("off"),
    )
    const { tokens } = await session.say("go on")
    for (const said of [size, anew]) expect(Math.abs(said * 1000 - tokens)).toBeLessThan(tokens * 0.05)
  })

  test("/dcp off and on again before any request leaves the tools as they were", async () => {
    const { session, sent } = withTools()
    await session.say("go", ...work(4))
    for (const line of ["off", "on"]) await session.command(line)
    expect(await sent()).toEqual([])
  })

  test("if the journal cannot be written, the tools stay as it has them", async () => {
    const [fresh, begun] = [withTools(), withTools()]
    await begun.sent()
    for (const { session } of [fresh, begun])
      session.state.journal.append = () => {
        throw new Error("the disk is full")
      }
    expect([(await fresh.sent()).length, (await begun.sent()).length]).toEqual([62, 0])
  })
})

describe("room", () => {
  const DESK = ops("desk", 500)

  test("a load that would overflow is cut down with the reason, however often it is made", async () => {
    const { session, answer } = withTools(DESK)
    expect(await answer({ load: ["desk"] })).toMatch(/^Loaded, .* more\.\nNot loaded, since the context has no room/)
    for (const _ of times(6, () => 0)) await answer({ load: ["desk"] })
    await session.command("off")
    await session.say("hello")
    expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(196_000)
  })

  test("when room is short, tools that have long gone unused leave, and one in use stays", async () => {
    const { session, answer } = withTools(DESK)
    await answer({ load: ["desk"] })
    for (const n of times(5, (n) => n))
      await session.say("TASK", { tool: "desk_op7", output: "ok" }, ...work(9, 2500, `W${n}`))
    expect(session.requests.at(-1).tools).toEqual(["desk_op7"])
    expect(session.requests.slice(1).every(({ tools }) => tools.includes("desk_op7"))).toBe(true)
  })

  test("tools in use that a smaller model cannot take give way, the least lately called first", async () => {
    const { session, answer } = withTools(DESK, { models: [modelWith({ name: "mock/small", window: 32_000 })] })
    await answer({ load: ["desk"] })
    await session.say("use them", { calls: times(90, (n) => ({ tool: `desk_op${n}`, output: "ok" })) })
    session.model = "mock/small"
    const { tokens, tools } = await session.say("go on")
    expect(tokens).toBeLessThan(28_000)
    expect(tools.length).toBeGreaterThan(10)
    expect(tools).toEqual(namesOf(DESK).slice(90 - tools.length, 90))
    expect((await session.say("and on")).tools).toEqual(tools)
  })

  test("what an earlier release loaded beyond the window leaves at once, in the session, a fork and a handoff", async () => {
    const { world, session, sent } = withTools(DESK)
    await sent()
    session.state.journal.append({ type: "tools", loaded: namesOf(DESK), usd: 0 })
    await session.command("handoff start again")
    for (const one of [[...world.sessions.values()].at(-1), session.fork(), session])
      expect((await Object.assign(one, { mcp: DESK }).say("hello")).tokens).toBeLessThan(20_000)
  })
})

describe("finding a tool", () => {
  const SHIP = toolsOf("ship-hub", ["get_parcel", "resolve-carrier-id", "stockCountRow_append", "GitHub_sync"])
  const FAR = { name: "far_away", server: "far", tokens: 100, hostDefers: true }
  const asking = (args) => withTools([...HUB, ...SHIP, FAR]).answer(args)

  test.each([
    ["ship_hub_get_parcel", "get_parcel"],
    ["getParcel", "get_parcel"],
    ["parcel_get", "get_parcel"],
    ["resolve_carrier_id", "resolve-carrier-id"],
    ["append-stock-count-row", "stockCountRow_append"],
    ["github_sync", "GitHub_sync"],
  ])("%s is found and loaded", async (spelling, name) => {
    for (const query of [spelling, spelling.replace(/[-_]/g, " ")])
      expect((await asking({ query })).split("\n")[1]).toBe(`ship-hub_${name}`)
    expect(await asking({ load: [spelling] })).toContain(`step on: ship-hub_${name}.`)
  })

  test("every exact name in a query is listed, however many", async () => {
    const wanted = times(20, (n) => `hub_op${55 - n}`)
    expect((await asking({ query: wanted.join(", ") })).split("\n").slice(1)).toEqual(wanted)
  })

  test("many wrong names get a short answer", async () => {
    const answer = await withTools().answer({ load: times(200, (n) => `no_such_thing_${n}`) })
    expect(answer).toMatch(/^There is no tool .{100,800} 192 more names\.$/)
  })

  test("a tool that needs no loading is not said to be missing, and a wrong name gets the likely one", async () => {
    expect(await asking({ load: ["bash"] })).toBe("Loaded already: bash.")
    expect(await asking({ load: ["far_away"] })).toContain("called through execute: far_away")
    expect(await asking({ load: ["hub_get_fiel"] })).toBe('There is no tool "hub_get_fiel". Did you mean hub_get_file?')
    expect(await asking({ load: '["hub_op1", "nonsense"]' })).toMatch(/hub_op1\.\nThere is no tool "nonsense"/)
    expect(await asking({ query: "weather" })).toContain("No MCP tool has any of those words")
    expect(await asking({})).toContain('Send {"load"')
  })
})
