import { expect, test } from "vitest"
import { estimateTokens } from "../../lib/conversation/tokens.ts"
import { summarize } from "../../lib/summary/summarizer.ts"
import { afterBatch, setUp, shell } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { filler, times } from "../support/script.js"

const job = (entries, ask, more = {}) =>
  summarize({
    source: { previous: "", entries },
    budget: 1000,
    calibration: { tokenRatio: 1 },
    models: [modelWith()],
    ask,
    signal: new AbortController().signal,
    ...more,
  })

test("a digest keeps prose and says what was read, changed, run and what failed", async () => {
  const { session } = setUp({ dcp: { protectLastN: 1, compress: { minContextLimit: 0 } } })
  await session.command("manual on")
  await session.say(
    "TASK",
    {
      text: "Looking.",
      reasoning: "SECRET",
      calls: [
        { ...shell("x", 2000), tool: "read", args: { filePath: "/p/a.ts", offset: 40 } },
        { tool: "grep", args: { pattern: "foo" } },
      ],
    },
    { tool: "bash", args: { command: "npm\u001b test" }, output: "lots\nTests: 2 failed, 5 passed\nbye" },
    { tool: "edit", args: { filePath: "/p/b.ts" }, error: "oldString\nnot found" },
  )
  await session.command("manual off")
  expect((await afterBatch(session)).messages[1].content).toBe(`<dcp-summary id="b1" kind="digest" covers="m0002-m0004">
Record of earlier work, not a request:
Assistant: Looking.
m0002.1 read /p/a.ts from line 40
m0002.2 grep "foo" -> nothing
m0003 bash "npm test" -> Tests: 2 failed, 5 passed
m0004 edit /p/b.ts -> FAILED: oldString not found
</dcp-summary>`)
})

test("input too large for the model is split, each call updating the last summary", async () => {
  const prompts = []
  const entries = times(12, (n) => filler(`ENTRY-${n}.`, 1500))
  const { text } = await job(entries, async (_, prompt) => `SUMMARY-${prompts.push(prompt)}`, {
    models: [modelWith({ window: 12_000 })],
  })
  expect(prompts.length).toBeGreaterThan(3)
  expect(Math.max(...prompts.map(estimateTokens))).toBeLessThan(8000)
  expect(prompts.join().match(/ENTRY-\d+/g)).toHaveLength(12)
  expect(prompts[2]).toContain("SUMMARY-2")
  expect(text).toBe(`SUMMARY-${prompts.length}`)
})

test("paths, identifiers and errors that the model dropped are added back", async () => {
  const entries = [
    "m0002 read /p/src/kept.ts",
    "m0003 edit /p/src/lost.ts -> FAILED: no match",
    "Assistant: I renamed parseHeader and MAX_SIZE.",
  ]
  const { text } = await job(entries, async () => "Read /p/src/kept.ts.")
  expect(text).toBe("Read /p/src/kept.ts.\n\nAlso came up:\nFAILED: no match\n/p/src/lost.ts\nMAX_SIZE\nparseHeader")
})

test.each([
  ["a long reply", async () => "語".repeat(50_000), "summarizer"],
  ["an empty reply", async () => " \n", "extract"],
  ["an error", () => Promise.reject(new Error("down")), "extract"],
])("after %s the summary is within its budget", async (_, ask, origin) => {
  const summary = await job(
    times(3000, (n) => `m${n} read /p/file${n}.ts`),
    ask,
  )
  expect(summary.origin).toBe(origin)
  expect(estimateTokens(summary.text)).toBeGreaterThan(500)
  expect(estimateTokens(summary.text)).toBeLessThanOrEqual(1000)
})

test("an extract keeps the previous summary's start and the latest entries", async () => {
  const source = { previous: `GOAL ${"x ".repeat(5000)}`, entries: times(500, (n) => `Assistant: said thing ${n}.`) }
  const { text } = await job([], undefined, { source, models: [] })
  expect(text).toMatch(/^GOAL [\s\S]*\[…\][\s\S]*thing 499\.$/)
})
