import { setTimeout as sleep } from "node:timers/promises"
import { expect, test } from "vitest"
import { servePanel } from "../../lib/commands/panel.ts"
import { afterBatch, moveOn, reading, setUp, shell, turn, work, writing } from "../support/memory/setup.js"
import { compressing, filler, recalling, refAt, rewrites, times } from "../support/script.js"

test("plan is a dry run that says what, why and when", async () => {
  const { session } = setUp({ frame: 10_000 })
  await session.say("TASK", ...work(12))
  expect(await session.command("plan")).toMatch(
    /^The next pruning would free [\d.]+K tokens:\nm0\S+ +ran job \d+\n +since the work had moved on[\s\S]*\nIt waits: pruning makes the provider cache/,
  )
  await session.say("more")
  expect(rewrites(session.requests)).toBe(0)
})

test("stats leads with a percentage, shows no loss before any pruning, and outlives a deleted session", async () => {
  const { world, session } = setUp()
  await session.say("hello")
  expect(await session.command("stats")).toMatch(/^This session: nothing saved yet\. The plugin adds \d+ tokens/)
  await session.say("TASK", ...work(60), recalling({ ref: "m0005" }))
  const stats = await session.command("stats")
  expect(stats).toMatch(/^This session: \d\d% saved on input[\s\S]*Fetched back +in 1 of 63 steps/)
  const [, tokens, money] = /Tokens +([\d.]+[KM] tokens saved)\n +Money +(\$0\.\d\d saved)/.exec(stats)
  const fork = session.fork()
  await sleep(5)
  await world.runtime.sessions.remove(session.id, "test")
  expect(await fork.command("stats")).toContain(`All sessions: ${tokens}, ${money}.`)
})

test("stats shows a loss as a loss", async () => {
  const { session } = setUp()
  await session.say("one", ...times(30, (n) => shell(`R${n}`, 500)))
  await session.say("go", compressing("R0", "R1", "SUMMARY"))
  expect(await session.command("stats")).toMatch(/^This session: \d+% more spent[\s\S]*Money +\$[\d.]+ more/)
})

test("on a subscription, stats gives tokens and the compactions that the host would have made", async () => {
  const { session } = setUp({ window: 64_000, prices: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } })
  await session.say("TASK", ...work(50))
  expect(await session.command("stats")).toMatch(/% saved[\s\S]*this model has no price\n +Compactions +2 avoided/)
})

test("blocks names the files and commands that went, when and why, and lists stubs too", async () => {
  const { world, session } = setUp({
    workspace: { directory: "/p", root: "/p" },
    dcp: { compress: { minContextLimit: 0 } },
  })
  await session.say("first", reading("/p/src/a.ts", "A", 3000))
  await moveOn(session)
  await afterBatch(session)
  await session.say("more", reading("/p/src/b.ts", "B", 2000))
  await session.command("sweep")
  world.pause(12)
  const listed = await session.command("blocks")
  expect(listed).toMatch(/\nb1 +read a\.ts\n +3\.\dK → \d+, 12 min ago: the work had moved on\n/)
  expect(listed).toMatch(/\nm00\d\d +read src\/b\.ts\n +2\.\dK → \d+, 12 min ago: you ran \/dcp sweep\n/)
})

test("context says why each large item stays", async () => {
  const { session } = setUp()
  await session.say(
    filler("ASK", 900),
    shell("TICKET", 5000),
    writing("/p/a.ts", filler("A", 4000)),
    shell("NEW", 3000),
  )
  const reasons = (await session.command("context")).split("The largest items")[1].match(/(?<=\n +[\d.]+K?: ).*/g)
  expect(reasons.slice(0, 4)).toEqual([
    "the model fetched it to learn what you asked for",
    "its file is being changed",
    "it is research that has not been used yet",
    "it holds your words",
  ])
})

test("find shows excerpts with refs, from what is in view and what is not", async () => {
  const { session } = setUp()
  await session.say("ASK-A", shell("the needle is here"))
  await session.say("another Needle", compressing("ASK-A", "the needle", "SUMMARY"))
  expect(await session.command("find needle")).toMatch(
    /^Found in 2 places:\nm0004 +\(in view\) [-\d]{10} [:\d]{5} your message\n +another Needle\nm0002 +\(pruned\) [-\d]{10} [:\d]{5} ran job \d+\n +the needle is here\n/,
  )
})

test("a session that the plugin has not seen has refs as soon as a command needs them, and keeps them", async () => {
  const { session: original } = setUp()
  await original.say("TASK", ...work(12))
  const session = original.exported()
  const plan = await session.command("plan")
  expect(plan).not.toContain("m0000")
  const [ref] = /m\d{4}\.1/.exec(plan)
  const [marker] = /WORK-\d+\./.exec(await session.command(`show ${ref}`))
  await session.command("off")
  await session.command("on")
  await session.command(`pin ${ref}`)
  expect(refAt(await session.say("go on"), marker)).toBe(ref)
})

test("a command between two requests does not cost the provider's count of the first", async () => {
  const { session } = setUp()
  const { tokens } = await session.say("one")
  await session.command("context")
  await session.say("two")
  expect(session.ledger.requests.at(-1).previousCount).toBe(tokens)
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
  const { session } = setUp({
    window: 64_000,
    dcp: { contextMode: "max", compress: { maxContextLimit: 51_000, summaryBuffer: false } },
  })
  for (const name of ["A", "B", "C"]) {
    await session.say(`ASK-${name}`, shell(`RAW-${name}`, 25_000), shell(`END-${name}`, 10))
    await session.say("go", compressing(`ASK-${name}`, `END-${name}`, "SUMMARY"))
  }
  expect(await session.command("decompress 1")).toMatch(
    /^Restored b1\. The next request is 2\d\.\dK tokens\. The provider/,
  )
  expect(await session.command("decompress 2")).toContain("does not fit the limit of 51.0K")
  expect(await session.command("decompress 3")).toMatch(/^b3 will not fit/)
  await session.compact(5)
  expect(await session.command("decompress 3")).toContain("compaction took some of those messages")
})

test.each([
  ["sweep lots", '"lots" is not a count'],
  ["decompress 9", 'There is no block "9"'],
  ["recompress b1", "b1 is in use already."],
  ["show", "Give a ref"],
  ["pin b7", 'There is no block "b7"'],
  ["pin m0099", 'no "m0099"'],
  ["unpin a.ts", "a.ts is not pinned."],
  ["decompress 7-9", 'There is no block "7"'],
  ["find", "Give the text"],
  ["find zebra", "is nowhere in this session"],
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
    ["blocks", "context", "show b1", "show m0002", "find 2J", "plan", evil].map((line) => session.command(line)),
  )
  const panel = await servePanel(world.runtime, session.state, { action: "show", ref: "b1" })
  const shown = [...reports, world.notices[0].text, panel.text, panel.blocks[0].topic]
  expect(shown.filter((text) => /[^\P{Cc}\n]/u.test(text))).toEqual([])
  expect(panel.text).toBe("s[2J")
})

test.each([
  [
    {},
    [
      {
        where: "toast",
        text: expect.stringMatching(/^DCP: freed \d+ tokens with the model's own summary: ran job \d+$/),
      },
    ],
  ],
  [{ pruneNotification: "off" }, []],
  [
    { pruneNotification: "detailed", pruneNotificationType: "chat" },
    [{ where: "chat", text: expect.stringContaining("b1 earlier work: ran job") }],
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
