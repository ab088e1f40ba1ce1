import { expect, test } from "vitest"
import { readCall } from "../../lib/hosts/reading/call.ts"
import { LIMITS } from "../../lib/tools/arguments.ts"
import { guard } from "../../lib/tools/guard.ts"
import { recall } from "../../lib/tools/recall.ts"
import { readOf, setUp, shell } from "../support/memory/setup.js"
import { compressCall, filler, lastText, recalling, times, unquoted } from "../support/script.js"

async function withOutputs(...outputs) {
  const { world, session } = setUp({ dcp: { contextMode: "max" } })
  await session.say(
    "ASK",
    ...outputs.map((output) => ({ tool: "bash", args: { command: "job" }, output })),
    shell("PAD"),
  )
  await session.say("go", compressCall("m0001", `m${outputs.length + 2}`, "SUMMARY"))
  const ask = (args, limits?) =>
    recall(world.runtime, session.state, args, limits).then(
      ({ text }) => text,
      ({ message }) => message,
    )
  return { world, session, ask }
}

test("a long original comes back exactly, in pages", async () => {
  const output = `${filler("語😀", 12_000)}\r\n\ttrailing  `
  const { ask } = await withOutputs(output)
  const pages = await Promise.all([1, 2, 3, 4].map((page) => ask({ ref: "m0002", page: String(page) })))
  expect(pages[0]).toMatch(/^Page 1 of 4; ask for page 2 to go on:\n/)
  expect(unquoted(pages.map((page) => page.slice(page.indexOf("\n") + 1)).join(""))).toBe(
    `--- m0002 bash call\ncommand: job\n--- m0002 result\n${output}`,
  )
  expect(await ask({ ref: "m0002", page: 5 })).toBe("m0002 has 4 pages.")
})

test("a call, a message and a block each give their own part", async () => {
  const { world, session } = setUp()
  await session.say("ASK", { text: "PROSE", calls: [shell("ONE"), shell("TWO")] })
  await session.say("go", compressCall("m0001", "m0002", "SUMMARY"))
  const found = async (ref) =>
    (await recall(world.runtime, session.state, { ref })).text.match(/ASK|PROSE|ONE|TWO|SUMMARY/g)
  expect(await found("m0002.2")).toEqual(["TWO"])
  expect(await found("m0002")).toEqual(["PROSE", "ONE", "TWO"])
  expect(await found("b1")).toEqual(["ASK", "PROSE", "ONE", "TWO", "SUMMARY"])
  await expect(found("m0002.3")).rejects.toThrow("has 2 tool calls")
  await expect(found("m0777")).rejects.toThrow(/no "m0777". Messages run from m0001 to m\d+, blocks up to b1/)
})

test("a query is literal, ranked, and falls back on its words", async () => {
  const { ask } = await withOutputs("a.*b once", "A.*B and a.*b and a.*b", "axxb", "timeout in the parser")
  const refs = async (query) => (await ask({ query })).match(/(?<=--- )m\d+/g)
  expect(await refs("a.*b")).toEqual(["m0003", "m0002"])
  expect(await refs("parser timeout")).toEqual(["m0005"])
  expect(await refs("(a+)+$")).toBeNull()
})

test("a query skips what is in view, and what was undone is gone", async () => {
  const { session, ask } = await withOutputs("HIDDEN")
  await session.say("VISIBLE")
  expect(await ask({ query: "VISIBLE" })).toContain("Nothing")
  session.undo(1)
  expect(await ask({ query: "HIDDEN" })).toContain("Nothing")
  expect(await ask({ ref: "m0002" })).toContain("undone ones are gone")
})

test("what was compacted before the plugin came is found, under a ref that then resolves", async () => {
  const { world, session } = setUp()
  session.user("ANCIENT words")
  await session.compact()
  await session.say("hello")
  const [ref] = (await recall(world.runtime, session.state, { query: "ancient" })).text.match(/m\d{4}/)
  expect((await recall(world.runtime, session.state, { ref })).text).toContain("ANCIENT words")
})

test("no argument, or too long a query, is refused with what would work", async () => {
  const { ask } = await withOutputs("x")
  expect(await ask({})).toContain('Send {"ref"')
  expect(await ask({ query: "x".repeat(LIMITS.queryLength + 1) })).toContain(`over ${LIMITS.queryLength} characters`)
})

test("the guard stops a stub going into any tool but ours, and lets one be taken out", async () => {
  const { world, session } = setUp()
  await session.say("ASK", shell("RAW"))
  await session.command("sweep")
  const [stub] = /\[dcp pruned.*\]/.exec((await session.say("look")).text)
  const refused = (tool, input) =>
    guard(world.runtime, session.id, readCall({ id: "c", tool, input, output: "" })) !== undefined
  expect({
    patch: refused("patch", { patchText: `*** Update File: a\n+${stub}` }),
    multiedit: refused("multiedit", { edits: [{ oldString: "a", newString: stub.slice(0, 20) }] }),
    removalByPatch: refused("apply_patch", { patchText: `*** Update File: a\n-${stub}\n+real` }),
    removalByEdit: refused("edit", { oldString: stub, newString: "real" }),
    card: refused("tracker_create_card", { card: { body: stub } }),
    subagent: refused("task", { prompt: stub }),
    ownTool: refused("dcp_recall", { query: stub }),
  }).toEqual({
    patch: true,
    multiedit: true,
    removalByPatch: false,
    removalByEdit: false,
    card: true,
    subagent: true,
    ownTool: false,
  })
})

test.each([["m0002, m0004"], ["m2 m4"], [["m0002", "m0004"]], ['["m0002", "m0004"]']])("%j gives both", async (ref) => {
  const { ask } = await withOutputs("ONE", "TWO", "THREE")
  expect((await ask({ ref })).match(/ONE|TWO|THREE/g)).toEqual(["ONE", "THREE"])
})

test("a range of refs gives each message in it", async () => {
  const { ask } = await withOutputs("ONE", "TWO", "THREE")
  expect((await ask({ ref: "m0003-m0004" })).match(/ONE|TWO|THREE/g)).toEqual(["TWO", "THREE"])
})

test("lines are a read's own line numbers, and any other result's from its first", async () => {
  const { session } = setUp()
  const text = times(9, (n) => `row ${n + 1}`).join("\n")
  await session.say("ASK", readOf("/a.ts", text, { from: 101 }), { tool: "bash", args: { command: "x" }, output: text })
  const get = async (args) => {
    await session.step(recalling(args))
    return unquoted(session.lastResult).trim()
  }
  expect(await get({ ref: "m0002", lines: "103-104" })).toBe(
    "--- m0002 read /a.ts, lines 103-104 of 101-109\n103: row 3\n104: row 4",
  )
  expect(await get({ ref: "m0003", lines: [8, 20] })).toBe('--- m0003 bash "x", lines 8-9 of 1-9\nrow 8\nrow 9')
  expect(await get({ ref: "m0002", lines: 7 })).toBe("--- m0002 read /a.ts has only lines 101-109")
  expect(await get({ ref: "m0002", lines: "some" })).toBe('"some" is not a range of lines. Send it like "10-40".')
})

test("when no result has all of a query's words, those with the rarer ones come first", async () => {
  const { ask } = await withOutputs("the retry queue", "the parser", "the end", "nothing")
  expect((await ask({ query: "where is the retry queue drained" })).match(/(?<=--- )m\d+/g)[0]).toBe("m0002")
})

test("an excerpt holds its hit after letters that change their length in lower case", async () => {
  const { ask } = await withOutputs(`${"İ".repeat(2000)} NEEDLE ${"x".repeat(2000)}`)
  expect(await ask({ query: "needle" })).toContain("NEEDLE")
})

test("in a small window a page is sized to the room, and the pages still join", async () => {
  const { session } = setUp({ window: 16_384, frame: 8000 })
  const output = filler("NEEDLE", 12_000)
  const first = await session.say("ASK", { tool: "bash", args: { command: "x" }, output }, recalling({ ref: "m0002" }))
  const pages = Number(/^Page 1 of (\d+)/.exec(lastText(first))[1])
  const texts = []
  for (const page of times(pages, (n) => n + 1)) {
    await session.step(recalling({ ref: "m0002", page }))
    texts.push(session.lastResult.replace(/^.*\n/, ""))
  }
  expect(unquoted(texts.join(""))).toContain(output)
  expect(session.requests.slice(2).filter((request) => lastText(request).includes("too large"))).toEqual([])
})

test.each([[{ max_lines: 12 }], [{ max_bytes: 700 }]])(
  "under the host's limit of %j every page fits, and nothing is missed",
  async (limits) => {
    const outputs = times(5, (n) => times(80, (row) => (row === 40 ? `NEEDLE-${n}` : `語 ${row}`)).join("\n"))
    const { ask } = await withOutputs(...outputs)
    async function allPages(args) {
      const pages = [await ask(args, limits)]
      while (/^.*(to go on|has more)/.test(pages.at(-1)))
        pages.push(await ask({ ...args, page: pages.length + 1 }, limits))
      expect(pages.length).toBeGreaterThan(1)
      for (const page of pages) {
        expect(page.split("\n").length).toBeLessThanOrEqual(limits.max_lines ?? 2000)
        expect(Buffer.byteLength(page)).toBeLessThanOrEqual(limits.max_bytes ?? 50_000)
      }
      return unquoted(pages.map((page) => page.replace(/^.*\n/, "")).join(""))
    }
    expect(await allPages({ ref: "m0002" })).toContain(outputs[0])
    expect((await allPages({ query: "NEEDLE" })).match(/NEEDLE-\d/g)).toHaveLength(5)
  },
)

test("a hit names the line that opens it: in a paste, a result, a read and a write", async () => {
  const { world, session } = setUp({ dcp: { contextMode: "max" } })
  const text = (name) => times(30, (n) => (n === 20 ? `the Needle of ${name}` : `row ${n}`)).join("\n")
  await session.say(
    text("paste"),
    { tool: "bash", args: { command: "x" }, output: text("result") },
    readOf("/a.ts", text("read"), { from: 101 }),
    { tool: "write", args: { filePath: "/b.ts", content: text("write") }, output: "written" },
  )
  await session.compact()
  await session.say("go")
  const ask = async (args) => (await recall(world.runtime, session.state, args)).text
  const hits = [...(await ask({ query: "needle" })).matchAll(/^--- (m\d+) .*, line (\d+) \(/gm)]
  const opened = await Promise.all(hits.map(([, ref, lines]) => ask({ ref, lines })))
  expect(opened.map((line) => /Needle of (\w+)/.exec(line)?.[1]).sort()).toEqual(["paste", "read", "result", "write"])
})

test("a hit in one endless line names its page", async () => {
  const { ask } = await withOutputs(`${"x".repeat(40_000)}NEEDLE${"y".repeat(20_000)}`)
  const [, page] = /, page (\d+) \(/.exec(await ask({ query: "NEEDLE" }))
  expect(await ask({ ref: "m0002", page })).toContain("NEEDLE")
})

test("too long a list of refs is refused, and a search's page past the end says so", async () => {
  const { ask } = await withOutputs("NEEDLE")
  expect(await ask({ ref: times(200, () => "m0002") })).toContain("The list of refs is over 1000 characters")
  expect(await ask({ query: "NEEDLE", page: 2 })).toBe("The search has 1 page.")
})

test("the prompt and both schemas stay within 500 tokens", () => {
  expect(setUp().world.runtime.ownFrame).toBeLessThanOrEqual(500)
})
