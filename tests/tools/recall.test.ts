import { expect, test } from "vitest"
import { LIMITS } from "../../lib/tools/arguments.ts"
import { guard } from "../../lib/tools/guard.ts"
import { recall } from "../../lib/tools/recall.ts"
import { setUp, shell } from "../support/memory/setup.js"
import { compressCall, filler } from "../support/script.js"

async function withOutputs(...outputs) {
  const { world, session } = setUp({ dcp: { contextMode: "max" } })
  await session.say(
    "ASK",
    ...outputs.map((output) => ({ tool: "bash", args: { command: "job" }, output })),
    shell("PAD"),
  )
  await session.say("go", compressCall("m0001", `m${outputs.length + 2}`, "SUMMARY"))
  const ask = (args) =>
    recall(world.runtime, session.state, args).then(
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
  expect(pages.map((page) => page.slice(page.indexOf("\n") + 1)).join("")).toBe(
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

test("the guard stops a stub going into a file, and lets one be taken out", async () => {
  const { world, session } = setUp()
  await session.say("ASK", shell("RAW"))
  await session.command("sweep")
  const [stub] = /\[dcp pruned.*\]/.exec((await session.say("look")).text)
  const refused = (tool, input) => guard(world.runtime, session.id, tool, input) !== undefined
  expect({
    patch: refused("patch", { patchText: `*** Update File: a\n+${stub}` }),
    multiedit: refused("multiedit", { edits: [{ oldString: "a", newString: stub.slice(0, 20) }] }),
    removalByPatch: refused("apply_patch", { patchText: `*** Update File: a\n-${stub}\n+real` }),
    removalByEdit: refused("edit", { oldString: stub, newString: "real" }),
    search: refused("grep", { pattern: stub }),
  }).toEqual({ patch: true, multiedit: true, removalByPatch: false, removalByEdit: false, search: false })
})
