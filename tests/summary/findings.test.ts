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
  await moveOn(session, 3)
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

test("a commit that prints the log after it keeps the new commit", async () => {
  const log = times(30, (n) => `${n}abcdef0 An older change to the importer, number ${n}`).join("\n")
  const output = `Running the hooks\n[main 3f2a1c9] Round half up\n${log}`
  const lines = await digestOf({ tool: "bash", args: { command: 'git commit -m "x" && git log --oneline' }, output })
  expect(lines).toContain("[main 3f2a1c9] Round half up")
})

test("a long commit message does not hide the push after it", async () => {
  const command = `git add -A && git commit -m "${"Say why at length. ".repeat(12)}" && git push origin main`
  const [line] = await digestOf({ tool: "bash", args: { command }, output: "done" })
  expect(line).toMatch(/git commit -m "Say why.*…; git push origin main"/)
})

test("a number that only counts things off is no handle", async () => {
  const output = `${noise}\ntabId: tab-1, jobId: 48213\n${"the end of the page\n".repeat(4)}`
  const [line] = await digestOf({ tool: "browser_open", args: { url: "x" }, output })
  expect(line).toMatch(/-> Id: 48213$/)
})

test("paths in the session's folder are given from there", async () => {
  const { session } = setUp({
    dcp: { compress: { minContextLimit: 0 } },
    workspace: { directory: "/repo", root: "/repo" },
  })
  await session.say("TASK", readOf("/repo/src/a.ts", filler("", 3000)), readOf("/etc/b.conf", filler("", 3000)))
  await moveOn(session, 4)
  expect((await afterBatch(session)).text).toMatch(/m0002 read src\/a.ts[\s\S]*m0003 read \/etc\/b.conf/)
})
