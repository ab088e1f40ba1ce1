import { describe, expect, test } from "vitest"
import { fillerSummary } from "../../lib/replay/stand-in.ts"
import { renderTable } from "../../lib/report/table.ts"
import { isSummary } from "../../lib/summary/acceptance.ts"
import { reportOn } from "../report/run.ts"
import { filler, times } from "../support/script.js"
import { type Entry, export2Of, exportOf, reading, readingSession } from "./sessions.ts"

const inWindow = (entries: Entry[], ...args: string[]) =>
  reportOn({ "a.json": exportOf(entries) }, { args: ["a.json", "--window", "64K", ...args] })

describe("in a window that keeps filling", () => {
  // 144K of results, of which 52K fit at first. opencode 1 then keeps 17K, and opencode 2 under 5K, as it cuts them.
  test.each([
    [1, exportOf, 3],
    [2, export2Of, 2],
  ])("opencode %i compacts the run with no plugin, and that is billed", async (_, write, count) => {
    const { sessions } = await reportOn(
      { "a.json": write(readingSession(36)) },
      { args: ["a.json", "--window", "64K", "--prices", "3,15,0.3,3.75"] },
    )
    const [{ without, with: pruned, compactedAt, context, steps }] = sessions
    expect(compactedAt.without).toHaveLength(count)
    expect([without.summaries, without.requests]).toEqual([count, steps + count])
    for (const step of compactedAt.without) expect(context.without[step - 1]).toBeLessThan(8000 + 15_000 + 2100)
    expect(Math.max(without.peakTokens, pruned.peakTokens)).toBeLessThanOrEqual(64_000)
    expect(compactedAt.with).toEqual([])
  })

  test("it compacts the run with the plugin too, where that prunes nothing", async () => {
    const { sessions } = await reportOn(
      { "a.json": exportOf(readingSession(36)) },
      { args: ["a.json", "--window", "64K"], dcp: { models: { "mock/*": { enabled: false } } } },
    )
    expect(sessions[0].compactedAt.with).toHaveLength(3)
  })

  test("a request that would pass the window is compacted first", async () => {
    const { total } = await inWindow([
      ...readingSession(11),
      { prompt: "And this." },
      reading("a", 14_000),
      { text: "ok" },
    ])
    expect(total.without.summaries).toBe(1)
    expect(total.without.peakTokens).toBeLessThan(64_000)
  })

  test("one that is too large even then is named", async () => {
    const [{ warnings }] = (await inWindow([{ prompt: filler("PASTE", 70_000) }, { text: "ok" }])).sessions
    expect(warnings).toContainEqual(expect.stringContaining("would refuse as too large: 1 without the plugin"))
  })

  test("an edit of lines that a compaction took is blind with no plugin too, and fetches them again", async () => {
    const line = "const total = add(the first amount, the second amount)"
    const { call } = reading("first", 500)
    const { total } = await inWindow([
      { prompt: "Read." },
      { call: { ...call, output: `${line}\n${call.output}` } },
      ...readingSession(20),
      { prompt: "Change it." },
      { call: { tool: "edit", args: { ...call.args, oldString: line, newString: "0" }, output: "ok" } },
    ])
    expect(total.harmWithout).toMatchObject({ steps: 1, edits: 1, blindEdits: 1 })
    expect(total.without.requests).toBe(total.steps + total.without.summaries + 1)
  })

  test("steps are adrift once a compaction has taken their ticket, until the user's next instruction", async () => {
    const ticket = times(12, (n) => `Requirement ${n}: the export has to keep every column in its order.`).join("\n")
    const report = await inWindow([
      { prompt: "Implement docs/ticket.md" },
      { call: { tool: "read", args: { filePath: "/project/docs/ticket.md" }, output: ticket } },
      ...times(20, (n) => reading(`part${n}`, 4000)),
      { text: "Implemented." },
      ...readingSession(2),
    ])
    const [{ harm, harmWithout, compactedAt }] = report.sessions
    const adrift = 22 - compactedAt.without[0] + 1
    expect(adrift).toBeGreaterThan(3)
    expect(harmWithout).toMatchObject({ briefed: 21, adrift })
    expect(harm).toMatchObject({ briefed: 21, adrift: 0 })
    expect(renderTable(report)).toMatch(new RegExp(`${adrift} +0 +21 +Adrift steps`))
  })

  test("a long discussion is summarised by the plugin, which takes the stand-in and is billed for it", async () => {
    const talk = times(40, (n) => [{ prompt: `topic ${n}` }, { text: filler(`PROSE-${n}`, 4000) }]).flat()
    const [{ warnings, with: pruned, compactedAt, steps }] = (await inWindow(talk)).sessions
    expect([warnings, compactedAt.with]).toEqual([[], []])
    expect(pruned.summaries).toBeGreaterThan(1)
    expect(pruned.requests).toBe(steps + pruned.summaries)
  })

  test("a session whose system prompt leaves no room is skipped, unless --frame gives a smaller one", async () => {
    const counted = exportOf(readingSession(1))
    counted.messages[1].info.tokens = { input: 50_000, output: 1 }
    const run = (...args: string[]) => reportOn({ "a.json": counted }, { args: ["a.json", "--window", "64K", ...args] })
    expect((await run()).skipped[0].reason).toMatch(/tools \(50\.0K\) leave no room in a window of 64\.0K. See --frame/)
    expect((await run("--frame", "10K")).sessions[0].context.without[0]).toBeCloseTo(10_000, -2)
  })
})

test("a stand-in passes for a summary even where it replaces a far longer one", () => {
  const previous = times(400, (n) => `## Part ${n}\nThe parser keeps fieldName${n} and snake_case in order.`).join("\n")
  expect(isSummary(fillerSummary(2000), { previous }, "")).toBe(true)
})
