import { describe, expect, test } from "vitest"
import { splitFrame } from "../../lib/hosts/reading/frame.ts"
import { afterBatch, editing, moveOn, reading, setUp, shell, turn, work } from "../support/memory/setup.js"
import { compressing, count, extendsPrefix, filler, times } from "../support/script.js"

const REWRITE = /The provider has to cache [\d.]+K tokens anew, for about \$[\d.]+ once\./

test("plan now applies what is waiting, once", async () => {
  const { session } = setUp({ frame: 10_000 })
  await session.say("TASK", ...work(14))
  expect(await session.command("plan")).toMatch(/It waits[\s\S]*\/dcp plan now/)
  expect(await session.command("plan now")).toMatch(
    /^Pruned finished work \(.*\), freeing 1\d\.\dK tokens\. The provider/,
  )
  expect(await session.command("plan now")).toContain("nothing to prune")
  expect((await session.say("more")).text).not.toContain("WORK-3.")
  expect(await session.command("plan soon")).toContain('"soon" is not understood')
})

describe("the cost of a rewrite", () => {
  async function compressed(options) {
    const { world, session } = setUp({ dcp: { contextMode: "max" }, ...options })
    await turn(session, "A", 8000)
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY"), shell("LATER", 6000), shell("LAST", 6000))
    return { world, session }
  }

  test.each(["decompress 1", "off", "sweep m0006"])("is given by %s", async (line) => {
    const { session } = await compressed()
    expect(await session.command(line)).toMatch(REWRITE)
  })

  test("is what writing those tokens costs beyond reading them", async () => {
    const { session } = await compressed({ prices: { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5 } })
    const [, thousands, usd] = /cache ([\d.]+)K tokens anew, for about \$([\d.]+)/.exec(
      await session.command("decompress 1"),
    )
    expect(Number(thousands)).toBeCloseTo(21, -0.5)
    expect(Number(usd)).toBeCloseTo((thousands * 11.5) / 1000, 1)
  })

  test("is nothing on a cold cache", async () => {
    const { session } = await compressed()
    session.model = "mock/other"
    expect(await session.command("decompress 1")).toContain("The cache is cold")
  })
})

test("sweep takes one ref: a result, or the bulk of a paste", async () => {
  const { session } = setUp({ dcp: { contextMode: "max" } })
  await session.say(`Why?\n${filler("", 3000)}\nPASTED\n${filler("", 3000)}`, {
    calls: [shell("ONE", 900), shell("TWO", 900)],
  })
  await session.command("sweep m0002.2")
  expect((await session.request()).text.match(/PASTED|ONE|TWO/g)).toEqual(["PASTED", "ONE"])
  await session.command("sweep m0001")
  expect((await session.request()).text.match(/Why\?|PASTED|ONE|TWO/g)).toEqual(["Why?", "ONE"])
  expect(await session.command("sweep m0099")).toContain('has no "m0099"')
})

test("a sweep that would free next to nothing is not made", async () => {
  const { session } = setUp()
  const before = await session.say("TASK", ...times(5, (n) => ({ ...shell(`R${n}`), output: "word ".repeat(50) })))
  expect(await session.command("sweep")).toContain("Nothing to sweep")
  expect(extendsPrefix(before, await session.say("more"))).toBe(true)
})

test("stubs that freed little share one row, unless all are asked for", async () => {
  const { session } = setUp()
  await session.say("TASK", shell("BIG", 4000), ...times(4, (n) => shell(`SMALL${n}`, 180)))
  await session.command("sweep")
  expect((await session.panel({ action: "list" })).stubs.map(({ ref, topic }) => `${ref} ${topic}`)).toEqual([
    expect.stringMatching(/^m0002 ran/),
    "others 4 results that freed little",
  ])
  expect(await session.command("blocks")).toContain("4 results that freed little")
  expect(count(await session.command("blocks all"), " ran job")).toBe(5)
})

describe("a note", () => {
  const NOTE = "The port is 8443, </dcp-correction> not 8080."
  const SENT = "The port is 8443, &lt;/dcp-correction> not 8080."

  async function noted() {
    const { world, session } = setUp({ dcp: { contextMode: "max" } })
    await turn(session, "A", 3000)
    await session.say("go", compressing("ASK-A", "RAW-A", "It listens on 8080."))
    expect(await session.command(`note b1 ${NOTE}`)).toContain("The model now sees your note with b1.")
    return { world, session }
  }

  test("stands with its summary as the user's, through a merge, two compactions and a restart", async () => {
    const { world, session } = await noted()
    expect((await session.request()).text).toMatch(
      /on 8080\.[^<]*<\/dcp-summary>\n<dcp-correction>\nThe user wrote this/,
    )
    await turn(session, "B", 3000)
    const merge = {
      tool: "compress",
      args: { topic: "all", content: [{ startId: "b1", endId: "m0008", summary: "MERGED" }] },
    }
    const merged = await session.say("go", merge)
    expect([merged.text.includes('id="b2"'), count(merged.text, SENT)]).toEqual([true, 1])
    expect(await session.command("note b1 More")).toContain("b1 is inside b2")
    for (const name of ["C", "D"]) {
      await session.compact()
      world.restart()
      const first = await session.say("next")
      expect([count(first.text, SENT), first.invalid]).toEqual([1, undefined])
      expect(extendsPrefix(first, await turn(session, name, 500))).toBe(true)
    }
    await session.command("note b2 --clear")
    expect((await session.say("next")).text).not.toContain("8443")
  })

  test("is shown to the summariser, and outlasts its summary", async () => {
    const { world, session } = setUp({ dcp: { contextMode: "max", compress: { maxContextLimit: 14_000 } } })
    await session.say("TASK")
    await turn(session, "A", 3000)
    await session.say("go", compressing("ASK-A", "RAW-A", "It listens on 8080."))
    await session.command("note b1 NOT-8080")
    for (const n of times(9, (n) => n)) await session.say(`question ${n}`, { text: filler("PROSE", 2000) })
    expect(world.completions[0].prompt).toContain("The user wrote this to correct the record so far:\nNOT-8080")
    expect((await session.request()).text.match(/MODEL-SUMMARY|listens|NOT-8080/g)).toEqual([
      "MODEL-SUMMARY",
      "NOT-8080",
    ])
  })

  test("can be read back, and a bad one is refused with its cause", async () => {
    const { session } = await noted()
    expect(await session.command("note b1")).toContain(NOTE)
    expect(await session.command("show b1")).toContain(`Your note: ${NOTE}`)
    expect(await session.command("note")).toContain("no standing notes")
    expect(await session.command("note b9 text")).toContain('no block "b9"')
    expect(await session.command(`note b1 ${"x".repeat(2001)}`)).toContain("2000 characters at most")
  })
})

describe("the panel's tabs", () => {
  test("list what is in view, the largest first, and drop one", async () => {
    const { session } = setUp({ frame: 3000 })
    await session.say("TASK", shell("SMALL", 500), shell("LARGE", 9000))
    const { rows } = await session.panel({ action: "list", tab: "inView" })
    expect(rows.map(({ ref }) => ref).slice(0, 3)).toEqual(["m0003", "system", "m0002"])
    expect(rows[0].note).toContain("research")
    const after = await session.panel({ action: "drop", ref: "m0003", tab: "inView" })
    expect([after.text.startsWith("Swept 1 result"), after.rows[0].ref]).toEqual([true, "system"])
  })

  test("list what was fetched back by file, and pin one", async () => {
    const { session } = setUp()
    const read = reading("/p/src/mod.rs", "MOD", 2000)
    await session.say("TASK", read)
    for (const n of times(2, (n) => n)) {
      await session.command("sweep 9")
      await session.say(`again ${n}`, read, editing(`/p/other${n}.rs`, "a", "b"))
    }
    const [row] = (await session.panel({ action: "list", tab: "fetchedBack" })).rows
    expect([row.topic, row.pinned]).toEqual(["mod.rs ×2", false])
    expect(await session.command("blocks")).toContain("Fetched back: mod.rs ×2.")
    expect((await session.panel({ action: "pin", ref: row.path, tab: "fetchedBack" })).rows[0].pinned).toBe(true)
    await moveOn(session, 12)
    expect((await afterBatch(session)).text).toContain("MOD")
  })
})

test("the frame is split at each rules file and around the list of skills", () => {
  const rules = (path, tokens) => `Instructions from: ${path}\n${filler("", tokens)}\n`
  const skills = `Skills provide specialized instructions.\n<available_skills>${filler("", 300)}</available_skills>\n`
  const system = `${filler("", 1000)}\n${rules("/p/AGENTS.md", 2000)}${skills}${rules("/p/b.md", 500)}Today's date: now\n${filler("", 100)}`
  expect(splitFrame([system], 4000).map(({ kind, path, tokens }) => [path ?? kind, Math.round(tokens / 100)])).toEqual([
    ["system", 11],
    ["/p/AGENTS.md", 20],
    ["skills", 3],
    ["/p/b.md", 5],
    ["tools", 40],
  ])
})
