// Requests that a provider's template or gateway would refuse, and what only a host can tell us.
import { fileURLToPath } from "node:url"
import { beforeAll, describe, expect, test } from "vitest"
import { HOSTS, hasImage, textOf } from "../support/real/index.js"
import { noisePng } from "../support/real/png.js"
import {
  compactions,
  dcp,
  eventually,
  fixture,
  isSummarizer,
  moveOn,
  NO_CACHE,
  ownHost,
  printing,
  reading,
  sessionOn,
  sharedHost,
  sideRequests,
  talkUntil,
  turn,
  work,
} from "../support/real/stage.js"
import { compressing, times } from "../support/script.js"

const MAX_BYTES = 2e6
const command = [process.execPath, fileURLToPath(fixture("mcp-server"))]
const MCP = { 1: { docs: { type: "local", command } }, 2: { servers: { docs: { type: "local", command } } } }

const usersIn = ({ messages }) => messages.filter(({ role }) => role === "user").map(textOf)

describe.each(HOSTS)("a strict gateway on $name", ({ start, version }) => {
  const host = sharedHost(start, {
    models: { m: { cost: NO_CACHE, alternates: true }, capped: { alternates: true }, lenient: { maxBytes: MAX_BYTES } },
    config: { mcp: MCP[version] },
    dcp: {
      provider: { maxRequestMegabytes: MAX_BYTES / 1e6 },
      compress: { protectedTools: ["docs_find*"], modelMaxLimits: { "mock/capped": 20_000 } },
    },
  })

  // opencode 2 tells the model of tools that connect late, in a user message of its own.
  beforeAll(() =>
    eventually(async () =>
      expect(JSON.stringify((await (await host.session()).say("hello")).body)).toContain("find_spec"),
    ),
  )

  test("digests add no user turn, so roles alternate", async () => {
    const session = await host.session()
    const last = await moveOn(host, session)
    expect(last.text).toContain('kind="digest"')
    expect(usersIn(last).filter((text) => !text.startsWith("unrelated job"))).toEqual([])
  })

  test.each([
    ["whole turns", "ASK-A", "ASK-C"],
    ["a step between two others", "RAW-B2", "RAW-B2"],
    ["the end of one turn and the start of the next", "RAW-A", "RAW-B1"],
    ["an answer that followed a step", "RAW-B3", "RAW-C"],
  ])("roles alternate after a compress of %s", async (_, from, to) => {
    const session = await host.session()
    await turn(host, session, "A")
    await session.say("ASK-B", ...["B1", "B2", "B3"].map((name) => printing(host, `RAW-${name}`)))
    await turn(host, session, "C")
    const { text, invalid } = await session.say("tidy", compressing(from, to, "SUMMARY"))
    expect(invalid).toBeUndefined()
    const butUsersWords = text.replace(/<dcp-user [^>]*>ASK-\w<\/dcp-user>/g, "")
    expect(butUsersWords.match(new RegExp(`${from}|${to}|SUMMARY`, "g"))).toEqual(["SUMMARY"])
  })

  test("roles alternate around a summary that a model wrote", async () => {
    const session = await sessionOn(host, "capped")
    const last = await talkUntil(session, ({ text }) => text.includes("SIDE-SUMMARY"))
    expect(last.invalid).toBeUndefined()
  })

  test("screenshots stay under the cap in bytes, and the newest is in view", async () => {
    const session = await sessionOn(host, "lenient")
    const shots = times(10, (n) => reading(host, `shot${n}.png`, noisePng(350)))
    const last = await session.say("check each screen", ...shots)
    expect(session.sent()).toHaveLength(11)
    expect(Math.max(...session.sent().map(({ bytes }) => bytes))).toBeGreaterThan(MAX_BYTES / 2)
    expect(last.text).toMatch(/\[dcp pruned m\d+: read \S+shot0/)
    expect(hasImage(last.messages.at(-1))).toBe(true)
  })

  test("a folder's own rules outlast a compress", async () => {
    reading(host, "sub/AGENTS.md", "NESTED-RULE: never use tabs.")
    const session = await sessionOn(host, "lenient")
    await session.say("look", printing(host, "RAW-A"), reading(host, "sub/a.txt", "a"), printing(host, "RAW-B"))
    const { text } = await session.say("tidy", compressing("RAW-A", "RAW-B", "SUMMARY"))
    expect(text.match(/RAW-.|NESTED-RULE/g)).toEqual(["NESTED-RULE"])
  })

  test("protectedTools matches an MCP tool, also inside execute", async () => {
    const call = (name) =>
      version === 1
        ? { tool: `docs_${name}`, args: {} }
        : { tool: "execute", args: { code: `return await tools.docs.${name}({})` } }
    const session = await host.session()
    const before = await session.say(
      "look",
      printing(host, "RAW-A"),
      call("find_spec"),
      call("weather"),
      printing(host, "RAW-B"),
    )
    expect(before.text.match(/FROM-\w+/g)).toEqual(["FROM-find_spec", "FROM-weather"])
    const { text } = await session.say("tidy", compressing("RAW-A", "RAW-B", "SUMMARY"))
    expect(text.match(/RAW-.|FROM-\w+/g)).toEqual(["FROM-find_spec"])
  })
})

describe.each(HOSTS)("Claude behind an alias on $name", ({ start }) => {
  const host = sharedHost(start, {
    wire: "anthropic",
    modelID: "team-opus",
    models: { "team-opus": { cost: NO_CACHE } },
  })
  const thinking = (step, thought) => async (request) => ({
    ...(typeof step === "function" ? step(request) : step),
    reasoning: thought,
  })
  const thoughtsIn = ({ messages }) => messages.flatMap(({ reasoning_content }) => reasoning_content ?? [])

  test("the thinking after a compress is left out, and that before it and since stays", async () => {
    const session = await host.session()
    const steps = ["A", "B", "C"].map((name) => thinking(printing(host, `RAW-${name}`), name))
    const before = await session.say("work", ...steps)
    expect(thoughtsIn(before)).toEqual(["A", "B", "C"])
    expect(before.body.thinking?.block_binding).toBeUndefined()
    const after = await session.say(
      "tidy",
      thinking(compressing("RAW-B", "RAW-B", "SUMMARY"), "D"),
      thinking(printing(host, "RAW-E"), "E"),
    )
    expect(thoughtsIn(after)).toEqual(["A", "E"])
  })

  test("routine batches, a restored block and a compaction are all accepted", async () => {
    const session = await host.session()
    const last = await session.say(
      "work",
      ...work(host, 10, 4000)
        .flatMap(({ calls }) => calls)
        .map((step, n) => thinking(step, `THOUGHT-${n}`)),
    )
    expect(last.text.match(/WORK-0\.|id="b1" kind="digest"/g)).toEqual(['id="b1" kind="digest"'])
    await dcp(host, session, "decompress 1")
    expect((await session.say("again", thinking(printing(host, "RAW-A"), "A"))).text).toMatch(/WORK-0\.[\s\S]*RAW-A/)
    await session.compact()
    expect((await session.say("go on")).text).toContain("SIDE-SUMMARY")
  })
})

describe("opencode 2", () => {
  const { start } = HOSTS[1]

  test.each([{ buffer: "50%" }, { reserved: 40_000 }])(
    "with compaction set to %o, the host never has to compact",
    async (compaction) => {
      const host = await ownHost(start, { window: 80_000, dcp: { contextMode: "max" }, config: { compaction } })
      const session = await host.session()
      await session.say("read", ...times(16, (n) => printing(host, `RESULT-${n}.`, 3000)))
      expect(await compactions(session)).toBe(0)
      expect(Math.max(...session.sent().map(({ tokens }) => tokens))).toBeLessThan(40_000)
    },
  )

  test.each([null, "mock/cheap"])(
    "with summarizer.model %s, its call is signed by the provider's hooks, as the agent's",
    async (model) => {
      const host = await ownHost(start, {
        after: [fixture("signing")],
        models: { cheap: {} },
        files: { "AGENTS.md": "PROJECT-RULE" },
        dcp: { compress: { maxContextLimit: 20_000 }, summarizer: { model } },
      })
      const session = await host.session()
      const last = await talkUntil(session, ({ text }) => text.includes("SIDE-SUMMARY"))
      expect(last.headers).toMatchObject({ "x-signature": "signed", "x-initiator": "user" })
      const [call] = sideRequests(host).filter(isSummarizer)
      expect(call).toMatchObject({
        model: model ? "cheap" : "m",
        tools: [],
        headers: { "x-signature": "signed", "x-initiator": "agent" },
      })
      expect(call.messages.map(({ role }) => role)).toEqual(["system", "user"])
      expect(call.text).not.toContain("PROJECT-RULE")
      await eventually(async () =>
        expect((await host.api("GET", "/api/session")).data.data.map(({ id }) => id)).toEqual([session.id]),
      )
    },
  )
})
