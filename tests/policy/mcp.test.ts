import { expect, test } from "vitest"
import { relatedTools } from "../../lib/policy/mcp.ts"
import { offerTools } from "../../lib/session/mcp.ts"
import { loadTools } from "../../lib/tools/load.ts"
import { setUp, shell } from "../support/memory/setup.js"
import { times } from "../support/script.js"

const toolsOf = (server: string, names: string[], tokens = 500) =>
  names.map((name) => ({ name: `${server}_${name}`, server, tokens }))
const namesOf = (tools) => tools.map(({ name }) => name)

const HUB = toolsOf("hub", ["get_issue", "listIssues", "add_issue_comment", "get_file", ...times(20, (n) => `op${n}`)])
const DOCS = toolsOf("docs", ["find", "fetch"])

function withTools(options?) {
  const { world, session } = setUp(options)
  async function hidden(tools = [...HUB, ...DOCS]) {
    await offerTools(world.runtime, session.state, { tools, model: session.model, canLoad: true })
    return session.state.toolOffer && namesOf(session.state.toolOffer.hidden)
  }
  const load = (args) => loadTools(session.state, args).catch(({ message }) => message)
  return { world, session, hidden, load }
}

test("a load brings the rest of a small server, or of a large one what is about the same thing, within a bound", () => {
  const all = [...HUB, ...DOCS]
  expect(namesOf(relatedTools([DOCS[0]], all))).toEqual(["docs_fetch"])
  expect(namesOf(relatedTools([HUB[0]], all))).toEqual(["hub_listIssues", "hub_add_issue_comment"])
  const alike = toolsOf(
    "x",
    times(30, (n) => `card_${n}`),
  )
  expect(relatedTools([alike[0]], alike)).toHaveLength(8)
})

test("up to 10,000 tokens nothing is hidden, and a tool of unknown size neither counts nor is hidden", async () => {
  const { hidden } = withTools()
  const unknown = { name: "new_tool", server: "new" }
  expect(await hidden([...HUB.slice(0, 20), unknown])).toBeUndefined()
  expect(await hidden([...HUB, unknown])).toEqual(namesOf(HUB))
})

test("a long session changes over only once its cache is cold, and keeps what it has called", async () => {
  const { world, session, hidden } = withTools({ frame: 20_000, dcp: { contextMode: "max" } })
  await session.say("work", { tool: "hub_op3", output: "ok" }, ...times(4, (n) => shell(`RAW-${n}`, 20_000)))
  expect(await hidden()).toBeUndefined()
  world.pause(90)
  expect(await hidden()).toEqual(namesOf([...HUB, ...DOCS]).filter((name) => name !== "hub_op3"))
})

test("loads in one step count once, and their rewrite comes off what the hidden tools save", async () => {
  const { session, hidden, load } = withTools()
  await hidden()
  await session.say("hello", shell("RAW"))
  const { usd } = session.ledger.saved
  expect(usd).toBeGreaterThan((12_000 * 3.75) / 1e6)
  await Promise.all([load({ load: ["hub_op1"] }), load({ load: "docs" })])
  expect(session.ledger.mcp.usd).toBeCloseTo((session.state.lastGood.calibration.frame * (3.75 - 0.3)) / 1e6)
  expect(session.ledger.saved.usd).toBeCloseTo(usd - session.ledger.mcp.usd)
  expect(await session.command("stats")).toMatch(
    /% saved on input[\s\S]*MCP tools +on demand; 1 load rewrote the cache, \$0\.00\d+ of it/,
  )
  expect(await hidden()).toHaveLength(HUB.length - 1)
})

test("a wrong name gets the likely one, and loads nothing; a repeat changes nothing", async () => {
  const { session, hidden, load } = withTools()
  await hidden()
  expect(await load({})).toContain('Send {"load"')
  expect(await load({ load: ["get_file"] })).toBe('There is no tool "get_file". Did you mean hub_get_file?')
  expect(await load({ query: "weather" })).toBe("No tool has any of those words in its name.")
  expect(session.ledger.mcp.loaded.size).toBe(0)
  expect(await load({ load: '["hub_op1", "nonsense"]' })).toMatch(/hub_op1\.\nThere is no tool "nonsense"/)
  const { entries } = session.state.journal
  expect(await load({ load: ["hub_op1"] })).toBe("Loaded already: hub_op1.")
  expect(session.state.journal.entries).toBe(entries)
})

test("if the journal cannot be written, everything is sent", async () => {
  const { session, hidden } = withTools()
  session.state.journal.append = () => {
    throw new Error("the disk is full")
  }
  expect(await hidden()).toBeUndefined()
})
