import { expect, test } from "vitest"
import { afterBatch, editing, moveOn, readOf, setUp, shell } from "../support/memory/setup.js"
import { filler, times } from "../support/script.js"

/** The lines of the digest of these steps. */
async function digestOf(...steps) {
  const { session } = setUp({
    dcp: { compress: { minContextLimit: 0 } },
    prices: { input: 1, output: 5, cacheRead: 0.0001, cacheWrite: 9 },
  })
  await session.say("TASK", ...steps, shell("BALLAST", 5000))
  await moveOn(session, 4)
  await afterBatch(session)
  const { summary } = session.ledger.decisions.blocks.get(1)
  return summary.slice(0, summary.search(/\nm\d+ bash "job/)).split("\n")
}

const noise = filler("", 1000)

test("a read leaves its range and its declarations, and a search its hits", async () => {
  const code = `import x\n${noise}\nexport async function load(path: string) {\n  const inner = 1\n}\nclass Store {`
  const lines = await digestOf({
    text: "Looking.",
    reasoning: "SECRET",
    calls: [
      readOf("/p/a.ts", code, { from: 40 }),
      { tool: "grep", args: { pattern: "foo" }, output: "/p/b.ts:\n  Line 7: foo()" },
    ],
  })
  expect(lines).toEqual([
    "Assistant: Looking.",
    "m0002.1 read /p/a.ts -> lines 40-106, to the end",
    '<dcp-quote of="m0002.1">',
    "103: export async function load(path: string) {",
    "106: class Store {",
    "(65 more lines)",
    "</dcp-quote>",
    'm0002.2 grep "foo"',
    '<dcp-quote of="m0002.2">',
    "/p/b.ts:",
    "  Line 7: foo()",
    "</dcp-quote>",
  ])
})

test("a command leaves the host's exit code and what failed, without colour codes", async () => {
  const output = `${noise}\n\u001b[31m3 failed\u001b[0m\n${noise}\n  checkout.spec.ts:14\n41 passed\nbye\nend`
  expect(await digestOf({ tool: "bash", args: { command: "npm\u001b test" }, output, metadata: { exit: 1 } })).toEqual([
    'm0002 bash "npm test" -> exit 1',
    '<dcp-quote of="m0002">',
    "3 failed",
    "  checkout.spec.ts:14",
    "41 passed",
    "bye",
    "end",
    "(124 more lines)",
    "</dcp-quote>",
  ])
})

test("each edit says what it changed, a failure why, and a short result is itself", async () => {
  const lines = await digestOf(
    ...times(2, (n) => editing("/p/b.ts", `keep()\nold${n}()`, `keep()\nfresh${n}()`)),
    { tool: "edit", args: { filePath: "/p/c.ts" }, error: "oldString\nnot found" },
    { tool: "bash", args: { command: "submit" }, output: "queued as job-58c1e7" },
  )
  expect(lines).toEqual([
    "m0002 edit /p/b.ts -> +1 -1 lines",
    "   keep()",
    "  -old0()",
    "  +fresh0()",
    "m0003 edit of the same file -> +1 -1 lines",
    "   keep()",
    "  -old1()",
    "  +fresh1()",
    "m0004 edit /p/c.ts -> FAILED",
    '<dcp-quote of="m0004">oldString not found</dcp-quote>',
    'm0005 bash "submit"',
    '<dcp-quote of="m0005">queued as job-58c1e7</dcp-quote>',
  ])
})

test("a step with reasoning and no prose leaves its intent", async () => {
  const [line] = await digestOf({
    reasoning: "Long musing.\n\nThe cache is suspect. I will check its key.",
    tool: "glob",
  })
  expect(line).toBe("Intent: The cache is suspect. I will check its key.")
})
