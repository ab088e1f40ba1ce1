import { describe, expect, test } from "vitest"
import { afterBatch, editing, moveOn, reading, readOf, setUp, shell, turn, work } from "../support/memory/setup.js"
import { requestOf } from "../support/memory/wire.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, filler, lastText, rewrites } from "../support/script.js"

const expectWhole = (session, request) =>
  expect(request.messages).toEqual(requestOf(session.list().slice(0, -1), session.world).messages)

describe("off", () => {
  test("sends the history as with no plugin, through a restart, and on brings back the same view", async () => {
    const { world, session } = setUp()
    const pruned = await session.say("TASK", ...work(40))
    expect(await session.command("off")).toMatch(
      /^Pruning is off\. The next request sends .* whole history, 1\d\d\.\dK/,
    )
    world.restart()
    const whole = await session.say("next")
    expectWhole(session, whole)
    expect(whole.system).toBeUndefined()

    expect(await session.command("on")).toMatch(/^Pruning is on/)
    const again = await session.say("and again")
    expect(again.tokens).toBeLessThan(pruned.tokens + 500)
    expect(again.text).not.toContain("WORK-5.")
  })

  test("holds for this session alone, and nothing is pruned meanwhile", async () => {
    const { world, session } = setUp()
    const other = world.session()
    await session.command("off")
    for (const one of [session, other]) await one.say("TASK", ...work(40))
    expect([rewrites(session.requests), rewrites(other.requests) > 0]).toEqual([0, true])
    await session.say("go", { tool: "compress", args: { content: [{ id: "m0002", summary: "S" }] } })
    expect(session.lastResult).toContain("turned pruning off")
    for (const line of ["sweep", "plan", "compress", "decompress all"]) {
      expect(await session.command(line)).toBe("Pruning is off in this session. /dcp on turns it on.")
    }
  })

  test("says so if the whole will not fit, and sends it once it does", async () => {
    const { session } = setUp({ window: 64_000, models: [modelWith({ name: "mock/large" })] })
    await session.say("TASK", ...work(40))
    expect(await session.command("off")).toContain("will not fit this model")
    expect((await session.say("next")).tokens).toBeLessThan(64_000)
    session.model = "mock/large"
    expectWhole(session, await session.say("again"))
  })

  test("leaves out the reasoning that a provider has bound to the pruned view", async () => {
    const { session } = setUp({ bindsReasoning: true })
    await session.say("one", { reasoning: "THOUGHT", ...shell("A") })
    await session.command("off")
    expect(JSON.stringify((await session.say("two")).messages)).not.toContain("THOUGHT")
  })

  test.each([
    [{ agents: { plan: { enabled: false } } }, { agent: "plan" }],
    [{ models: { "mock/o*": { enabled: false } } }, { model: "mock/other" }],
  ])("settings of %j opt out for as long as they apply", async (dcp, choice) => {
    const { session } = setUp({ dcp })
    const usual = { agent: session.agent, model: session.model }
    await session.say("TASK", ...work(40))
    Object.assign(session, choice)
    expectWhole(session, await session.say("next"))
    expect(await session.command("on")).toContain('"enabled" is false')
    Object.assign(session, usual)
    expect((await session.say("back")).text).not.toContain("WORK-5.")
  })
})

describe("decompress and recompress", () => {
  async function withBlocks() {
    const { session } = setUp({ dcp: { contextMode: "max" } })
    for (const name of "ABCD") await turn(session, name)
    for (const name of "ABCD") await session.say("go", compressing(`ASK-${name}`, `RAW-${name}`, `SUMMARY-${name}`))
    return session
  }
  const rawAfter = async (session, line) => {
    await session.command(line)
    return ((await session.request()).text.match(/(?<=RAW-)./g) ?? []).join("")
  }

  test.each([
    ["all", "ABCD"],
    ["1-3", "ABC"],
    ["b3 - b99", "CD"],
    ["b1 b4", "AD"],
    ["4, 2", "BD"],
  ])("take %j", async (list, restored) => {
    const session = await withBlocks()
    expect(await rawAfter(session, `decompress ${list}`)).toBe(restored)
    expect(await rawAfter(session, `recompress ${list}`)).toBe("")
  })

  test("all goes through blocks within blocks", async () => {
    const session = await withBlocks()
    await session.say("go", { tool: "compress", args: { content: [{ startId: "b1", endId: "b3", summary: "S" }] } })
    expect(await rawAfter(session, "decompress all")).toBe("ABCD")
  })

  test("one unknown name changes nothing", async () => {
    expect(await rawAfter(await withBlocks(), "decompress b1 b9")).toBe("")
  })
})

describe("pin", () => {
  const options = { workspace: { directory: "/p", root: "/p" }, dcp: { compress: { minContextLimit: 0 } } }
  const markers = ({ text }) => text.match(/(OLD|NEW|NEWEST|OTHER)-COPY/g) ?? []

  async function withFoldedFiles() {
    const { session } = setUp(options)
    const reads = [
      reading("/p/src/my a.ts", "OLD-COPY"),
      reading("/p/src/my a.ts", "NEW-COPY"),
      reading("/p/b.md", "OTHER-COPY"),
    ]
    await session.say("first", shell("x"), shell("y"), shell("z"), ...reads)
    await moveOn(session, 8)
    expect(markers(await afterBatch(session))).toEqual([])
    return session
  }

  test.each(["src/my a.ts", '"my a.ts"', "@src/*.ts", "./src", "/p/**/*.{js,ts}"])(
    "%s brings back the file's latest content, and keeps it",
    async (target) => {
      const session = await withFoldedFiles()
      expect(await session.command(`pin ${target}`)).toContain("The latest content of my a.ts is back in view")
      await moveOn(session, 8)
      expect(markers(await afterBatch(session))).toEqual(["NEW-COPY"])
      await session.command(`unpin ${target}`)
      await session.say("next")
      expect(markers(await afterBatch(session))).toEqual([])
    },
  )

  test("a newer copy takes over, and the older goes only with a batch", async () => {
    const session = await withFoldedFiles()
    await session.command("pin src")
    const last = await session.say("look again", reading("/p/src/my a.ts", "NEWEST-COPY"))
    expect(markers(last)).toEqual(["NEW-COPY", "NEWEST-COPY"])
    await moveOn(session, 8)
    expect(markers(await afterBatch(session))).toEqual(["NEWEST-COPY"])
  })

  test("a file that is pinned ahead stays with its edits, through batches, compress and sweep", async () => {
    const { session } = setUp(options)
    expect(await session.command("pin a.ts")).toContain("No such file is in the conversation yet")
    const steps = [readOf("/p/a.ts", filler("OLD-COPY", 900)), editing("/p/a.ts", "line 1 of", "EDITED"), shell("LAST")]
    await session.say("ASK", ...steps, compressing("ASK", "LAST", "SUMMARY"))
    await session.command("sweep 9")
    await moveOn(session, 8)
    expect(JSON.stringify((await afterBatch(session)).messages)).toMatch(/OLD-COPY.*EDITED/)
    expect(await session.command("pin")).toBe("Pinned: a.ts")
  })

  test("a block's messages come back in place of its summary, and no summary takes them again", async () => {
    const { session } = setUp()
    await turn(session, "A")
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    expect(await session.command("pin b1")).toContain("Pinned b1: 2 messages back in view")
    const refused = await session.say("go", compressing("ASK-A", "RAW-A", "AGAIN"))
    expect(lastText(refused)).toContain("only protected content")
    expect(refused.text.match(/(RAW|SUMMARY)-A/g)).toEqual(["RAW-A"])
    await session.command("unpin b1")
    expect((await session.request()).text.match(/(RAW|SUMMARY)-A/g)).toEqual(["SUMMARY-A"])
  })

  test("what would overflow the model is refused", async () => {
    const { session } = setUp({ ...options, window: 40_000 })
    for (const name of "abc") await session.say(`read ${name}`, reading(`/p/${name}.log`, name, 15_000))
    expect(await session.command("pin *.log")).toContain("will not fit")
    expect(await session.command("pin")).toContain("Nothing is pinned")
  })
})
