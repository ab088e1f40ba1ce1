import { expect, test } from "vitest"
import { estimateTokens } from "../../lib/conversation/tokens.ts"
import { summarize } from "../../lib/summary/summarizer.ts"
import { modelWith } from "../support/memory/world.js"
import { filler, times } from "../support/script.js"

const job = (entries, ask, more = {}) =>
  summarize({
    source: { previous: "", entries, originals: [] },
    instructions: "Be brief.",
    mostOriginals: 3000,
    budget: 1000,
    calibration: { tokenRatio: 1 },
    models: [modelWith()],
    ask,
    signal: new AbortController().signal,
    ...more,
  })

test("input too large for the model is split, each call updating the last summary", async () => {
  const prompts = []
  const entries = times(12, (n) => filler(`ENTRY-${n}.`, 1500))
  const { text } = await job(entries, async (_, prompt) => `# A\nSUMMARY-${prompts.push(prompt)}`, {
    models: [modelWith({ window: 12_000 })],
  })
  expect(prompts.length).toBeGreaterThan(3)
  expect(Math.max(...prompts.map(estimateTokens))).toBeLessThan(8000)
  expect(prompts.join().match(/ENTRY-\d+/g)).toHaveLength(12)
  expect(prompts[2]).toContain("SUMMARY-2")
  expect(text).toBe(`# A\nSUMMARY-${prompts.length}`)
})

test.each([
  ["a long reply", async () => `# A\n${"語".repeat(50_000)}`, "summarizer"],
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

test("an extract keeps all of a summary that a model wrote", async () => {
  const previous = (await job(["x"], async () => `# A\n${filler("GOOD", 5000)}`)).text
  const { text } = await job([], undefined, {
    source: { previous, entries: times(500, (n) => `thing ${n}`) },
    models: [],
  })
  expect(text).toContain(previous)
  expect(text).toContain("thing 499")
})

test("the originals go in their order, as far as they fit", async () => {
  const originals = [filler("FIRST", 2000), filler("SECOND", 2000), filler("THIRD", 500)]
  const { text } = await job([], async (_, prompt) => `# A\n${prompt.match(/FIRST|SECOND|THIRD|Be brief/g)}`, {
    source: { previous: "", entries: ["x"], originals },
  })
  expect(text).toBe("# A\nFIRST,THIRD,Be brief")
})

test("a reply that is too long loses from its longest section, and keeps its last", async () => {
  const { text } = await job(
    ["x"],
    async () => `## Goal\nShip it.\n## Decisions\n${"word ".repeat(5000)}\n## What is open\nThe tests.`,
  )
  expect(text).toMatch(/^## Goal\nShip it\.\n## Decisions\nword[^#]*…\n## What is open\nThe tests\.$/)
})

const TALK = times(
  6,
  (n) => `Assistant: Shard ${n} keeps its own retry queue, and the scheduler drains it. 分片各自保留重试队列。`,
)
const PREVIOUS = "## Goal\nDesign the queues.\n## Decisions\nDECIDED: one for each shard."
const updated = (reply, instructions = "Use ## Goal and ## Decisions.") =>
  job([], async () => reply, { instructions, source: { previous: PREVIOUS, entries: TALK, originals: [] } })

test.each([
  "I'm sorry, but I can't help with summarising this conversation.",
  "Lo siento, pero no puedo ayudar con esa solicitud.",
  "抱歉，我无法总结这段对话。",
  "Each shard keeps its own retry queue, you say, and the scheduler drains it. Great, happy to help with that.",
  "## Sorry\nI cannot summarise this.",
  "Sure! Shall I look at the retry queue of each shard next?",
  "Happy to help! I could:\n- answer questions\n- write documents\n- review something\nJust tell me.",
  `I understand your request. ${"Unfortunately, policies prevent summarising private conversations. ".repeat(20)}`,
])("%j is no summary, so the extract stands in and keeps the one before", async (reply) => {
  const { origin, text, errors } = await updated(reply)
  expect([origin, text.startsWith(PREVIOUS)]).toEqual(["extract", true])
  expect(errors).toEqual([expect.stringContaining("no summary")])
})

test.each([
  ["## Objetivo\nProjetar as filas.\n## Decisões\nUma por shard.", undefined],
  ["## 摘要\n每个分片各自保留自己的重试队列。\n## 待办\n无", "One plain paragraph."],
  ["Here it is:\n**STATE**\nnearly done\n**NEXT**\ntests", "Two lines, STATE and NEXT."],
  ["## Goal\nDesign the queues.", undefined],
])("%j is a summary", async (reply, instructions) => {
  expect((await updated(reply, instructions)).origin).toBe("summarizer")
})
