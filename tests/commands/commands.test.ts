import { setTimeout as sleep } from "node:timers/promises"
import { expect, test } from "vitest"
import { servePanel } from "../../lib/commands/panel.ts"
import { reading, setUp, shell, turn, work } from "../support/memory/setup.js"
import { compressing, rewrites } from "../support/script.js"

test("plan is a dry run that says what, why and when", async () => {
  const { session } = setUp({ frame: 10_000 })
  await session.say("TASK", ...work(12))
  expect(await session.command("plan")).toMatch(
    /^The next batch would free [\d.]+K tokens:[\s\S]*\nIt waits: the provider would have to cache/,
  )
  await session.say("more")
  expect(rewrites(session.requests)).toBe(0)
})

test("stats shows a loss as a loss, and all time outlives a deleted session", async () => {
  const { world, session } = setUp()
  await session.say("hello")
  expect(await session.command("stats")).toMatch(/This session +-\d+ tokens, -\$0\.00\d+ \(a loss\)/)
  await session.say("TASK", ...work(60))
  const [, saved] = /This session +(.*)/.exec(await session.command("stats"))
  expect(saved).toMatch(/^[\d.]+[KM] tokens, \$0\.\d\d$/)
  const fork = session.fork()
  await sleep(5)
  await world.runtime.sessions.remove(session.id)
  expect(await fork.command("stats")).toContain(`This session  0 tokens, $0.00\n  All time      ${saved}`)
})

test("sweep takes this turn's results, or the last n, but no protected one", async () => {
  const { session } = setUp({ dcp: { protectedFilePatterns: ["*.md"] } })
  await session.say("one", shell("R1"), shell("R2"))
  await session.say("two", shell("R3"), { ...shell("R4"), tool: "task" }, reading("/a.md", "R5"))
  const effectOf = async (line) => [await session.command(line), ...(await session.request()).text.match(/R\d/g)]
  expect(await effectOf("sweep")).toEqual([expect.stringContaining("Swept 1 result,"), "R1", "R2", "R4", "R5"])
  expect(await effectOf("sweep 4")).toEqual([expect.stringContaining("Swept 1 result,"), "R1", "R4", "R5"])
  expect(await effectOf("sweep")).toEqual([expect.stringContaining("Nothing to sweep"), "R1", "R4", "R5"])
})

test("decompress says when the result is over the limit, will not fit, or was partly compacted", async () => {
  const { session } = setUp({ window: 64_000, dcp: { contextMode: "max" } })
  for (const name of ["A", "B", "C"]) {
    await session.say(`ASK-${name}`, shell(`RAW-${name}`, 25_000), shell(`END-${name}`, 10))
    await session.say("go", compressing(`ASK-${name}`, `END-${name}`, "SUMMARY"))
  }
  expect(await session.command("decompress 1")).toMatch(/^Restored b1\. The next request is 2\d\.\dK tokens\.$/)
  expect(await session.command("decompress 2")).toContain("does not fit the limit of 51.0K")
  expect(await session.command("decompress 3")).toMatch(/^b3 will not fit/)
  await session.compact(5)
  expect(await session.command("decompress 3")).toContain("Native compaction took some of its messages")
})

test.each([
  ["sweep lots", '"lots" is not a count'],
  ["decompress 9", 'There is no block "9"'],
  ["recompress b1", "b1 is already active."],
  ["show", "Give a ref"],
  ["pin b1", 'no "b1"'],
  ["unpin m0001", "m0001 is not pinned."],
  ["manual maybe", "Use /dcp manual on"],
  ["decompres 1", "Did you mean /dcp decompress?"],
  ["constructor", "Unknown command"],
  ['"show b1"', "SUMMARY"],
])("/dcp %s", async (line, answer) => {
  const { session } = setUp()
  await turn(session, "A")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY"))
  expect(await session.command(line)).toContain(answer)
})

test("control characters in a topic, a path or a summary reach no report, notice or panel", async () => {
  const { world, session } = setUp({ dcp: { pruneNotification: "detailed", compress: { showCompression: true } } })
  const evil = "\u001b[2J\u009b\u0007"
  await session.say("ASK", reading(`/p/${evil}.ts`, evil), reading(`/q/${evil}.ts`, evil))
  await session.say("go", {
    tool: "compress",
    args: { topic: `t${evil}`, content: [{ id: "m0002", summary: `s${evil}` }] },
  })
  const reports = await Promise.all(
    ["blocks", "context", "show b1", "show m0002", evil].map((line) => session.command(line)),
  )
  const panel = await servePanel(world.runtime, session.state, { action: "show", block: 1 })
  const shown = [...reports, world.notices[0].text, panel.text, panel.blocks[0].topic]
  expect(shown.filter((text) => /[^\P{Cc}\n]/u.test(text))).toEqual([])
  expect(panel.text).toBe("s[2J")
})

test.each([
  [{}, [{ where: "toast", text: expect.stringMatching(/^DCP: freed \d+ tokens \(1 block\)$/) }]],
  [{ pruneNotification: "off" }, []],
  [
    { pruneNotification: "detailed", pruneNotificationType: "chat" },
    [{ where: "chat", text: expect.stringContaining("b1 m0001-m0002 earlier work") }],
  ],
  [{ compress: { showCompression: true } }, [{ text: expect.stringMatching(/\nSUMMARY$/) }]],
])("notices with %j", async (dcp, expected) => {
  const { world, session } = setUp({ dcp })
  await turn(session, "A")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY"))
  expect(world.notices).toMatchObject(expected)
})

test("a config's faults are said once", async () => {
  const { world, session } = setUp()
  world.runtime.faults = ["dcp.jsonc:4: Unknown key"]
  await session.say("one")
  await world.session().say("two")
  expect(world.notices).toMatchObject([{ level: "warning", text: "DCP: dcp.jsonc:4: Unknown key" }])
})
