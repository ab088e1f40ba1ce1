import { expect, test } from "vitest"
import { emptyLedger } from "../../lib/ledger/ledger.ts"
import { cooldownReason } from "../../lib/policy/emergency/cooldown.ts"
import { highestLanding } from "../../lib/policy/emergency/plan.ts"
import { stepsToKeep } from "../../lib/policy/retention/tail.ts"
import { moveOn, reading, setUp, shell, work } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, count, filler, gate, lastText, recalling, rewrites, times } from "../support/script.js"

const limitedTo = (maxContextLimit, more = {}) => ({
  contextMode: "max",
  ...more,
  compress: { maxContextLimit, minContextLimit: "100%", ...more.compress },
})
const warnings = (world) => world.notices.filter(({ level }) => level === "warning").map(({ text }) => text)
const skill = (tokens) => ({ tool: "skill", args: { name: "big" }, output: filler("SKILL", tokens) })

test("a shorter tail keeps half the steps, and always fewer than exist", () => {
  expect([30, 15, 7, 4, 3, 2].map(stepsToKeep)).toEqual([15, 7, 3, 3, 2, 1])
})

test("one batch lands well below the limit, with digests alone where those are enough", async () => {
  const { world, session } = setUp({ dcp: limitedTo(50_000) })
  const last = await session.say("TASK", ...times(17, (n) => shell(`RESULT-${n}.`, 3000)))
  expect([rewrites(session.requests), world.completions.length]).toEqual([1, 0])
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(50_000)
  expect(session.requests.at(-2).tokens).toBeLessThan(highestLanding(50_000, session.state.lastGood.calibration))
  expect(count(last.text, "RESULT-")).toBeGreaterThanOrEqual(4)
})

test("a long protected tail gives up only as many results as it must", async () => {
  const { session } = setUp({ dcp: limitedTo(50_000, { turnProtection: { enabled: true, turns: 30 } }) })
  session.user("TASK")
  for (let n = 0; !rewrites(session.requests.slice(-2)); n++) await session.step(shell(`RESULT-${n}.`, 1400))
  const { tokens, text } = session.requests.at(-1)
  expect(highestLanding(50_000, session.state.lastGood.calibration) - tokens).toSatisfy(
    (spare) => spare >= 0 && spare < 1500,
  )
  expect(text).toContain(`RESULT-${session.requests.length - 2}.`)
})

test("prose is summarised, and the first and latest prompts stay verbatim", async () => {
  const { world, session } = setUp({ dcp: limitedTo(20_000) })
  await session.say("FIRST-PROMPT")
  const talkative = (n) => ({ ...shell(`RESULT-${n}`, 20), text: filler(`PROSE-${n}.`, 2000) })
  const { text } = await session.say("LATEST-PROMPT", ...times(10, talkative))
  expect(world.completions).toHaveLength(1)
  expect(text.match(/FIRST-PROMPT|LATEST-PROMPT|MODEL-SUMMARY|PROSE-[09]\./g)).toEqual([
    "FIRST-PROMPT",
    "LATEST-PROMPT",
    "MODEL-SUMMARY",
    "PROSE-9.",
  ])
})

test("with protected content over the limit and only research beside it there is no batch, and one notice that names it", async () => {
  const { world, session } = setUp({ dcp: { compress: { maxContextLimit: 10_000 } } })
  await session.say("TASK", skill(12_000), ...times(30, (n) => shell(`RESULT-${n}`, 1000)))
  world.restart()
  const last = await session.say("more")
  expect([rewrites(session.requests), world.completions.length]).toEqual([0, 0])
  expect(last.text).not.toContain("<dcp-note>")
  expect(warnings(world)).toEqual([
    expect.stringMatching(/limit of 10\.0K tokens\. The room goes to m0002 skill "big" \(1[12]\.\dK\)/),
  ])
})

test("a floor over the limit does not stop a batch when the real window is about to fill", async () => {
  const { session } = setUp({ window: 64_000, frame: 20_000, dcp: limitedTo(10_000) })
  await session.say("TASK", ...times(60, (n) => shell(`RESULT-${n}`, 2000)))
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(60_000)
  expect(rewrites(session.requests)).toBeLessThanOrEqual(6)
})

test("a floor just under the limit gives two weak batches, then one notice and no more", async () => {
  const { world, session } = setUp({ frame: 44_000, dcp: limitedTo(50_000) })
  await session.say("TASK", ...times(60, (n) => shell(`RESULT-${n}`, 1000)))
  expect(session.ledger.emergencies.map(({ weak }) => weak)).toEqual([true, true])
  expect([rewrites(session.requests), warnings(world).length]).toEqual([2, 1])
})

test("after a weak batch the next waits for 10 requests or 1.2 times the prunable part; after two, for a change", () => {
  const weak = { weak: true, prunable: 1000, floor: 9000, limit: 10_000, request: 5 }
  const waits = (emergencies, requestCount, prunable, floor = 9000, max = 10_000) =>
    cooldownReason({ ledger: { ...emptyLedger(), emergencies, requestCount }, limits: { max } }, prunable, floor) !==
    undefined
  expect([waits([weak], 14, 1199), waits([weak], 15, 1000), waits([weak], 6, 1200)]).toEqual([true, false, false])
  expect([
    waits([weak, weak], 99, 9999),
    waits([weak, weak], 6, 1, 5000),
    waits([weak, weak], 6, 1, 9000, 20_000),
  ]).toEqual([true, false, false])
})

test("protected content gives way rather than overflow the window, and a pin does not", async () => {
  const { session } = setUp({ window: 64_000 })
  await session.say("TASK", shell("PINNED"))
  await session.command("pin m0002")
  const last = await session.say("go", ...times(30, (n) => ({ ...skill(4000), output: filler(`SKILL-${n}`, 4000) })))
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(60_000)
  expect(last.text).toContain("PINNED")
})

test("in manual mode nothing happens at the limit, but the window is still kept from filling", async () => {
  const { session } = setUp({
    window: 64_000,
    dcp: limitedTo(20_000, { manualMode: { enabled: true, automaticStrategies: false } }),
  })
  await session.say("TASK", ...times(25, (n) => shell(`RESULT-${n}`, 3000)))
  const peak = Math.max(...session.requests.map(({ tokens }) => tokens))
  expect(peak).toBeGreaterThan(50_000)
  expect(peak).toBeLessThan(60_000)
  expect(rewrites(session.requests)).toBe(1)
})

test("a protect span counts towards the floor, so a summary that must carry it is not made over and over", async () => {
  const { world, session } = setUp({ dcp: limitedTo(10_000) })
  await session.say("TASK")
  await session.say(`<protect>${filler("SPAN", 9000)}</protect>`)
  for (const n of times(10, (n) => n)) await session.say(`question ${n}`, { text: filler("PROSE", 500) })
  expect([rewrites(session.requests), world.completions.length]).toEqual([0, 0])
})

test("a result that cannot be sent is stubbed, even where the frame alone is at the hard limit", async () => {
  const { session } = setUp({ window: 64_000, frame: 56_000 })
  expect((await session.say("TASK", shell("HUGE", 12_000))).tokens).toBeLessThan(60_000)
})

test("one large new result does not cost the session its skill", async () => {
  const { session } = setUp({ window: 64_000 })
  const { text } = await session.say("TASK", skill(8000), shell("LARGE", 46_000), shell("NEXT"))
  expect(text.match(/SKILL|LARGE|NEXT/g)).toEqual(["SKILL", "NEXT"])
})

test("batches that only keep a crowded window from filling stop calling the summariser", async () => {
  const { world, session } = setUp({ window: 32_000, frame: 24_500 })
  await session.say("TASK", ...times(35, (n) => ({ ...shell(`RESULT-${n}`, 700), text: filler("PROSE", 700) })))
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(32_000)
  expect(world.completions.length).toBeLessThanOrEqual(2)
})

test("the notice about the floor comes once, though calibration moves the summary buffer", async () => {
  const { world, session } = setUp({ dcp: limitedTo(20_000) })
  await session.say("ASK", shell("RAW", 5000), compressing("RAW", "RAW", filler("SUMMARY", 2000)), skill(22_000))
  for (const n of times(10, (n) => n)) {
    world.tokenRatio = 1 + n / 100
    await session.say("more", shell("RESULT", 600))
  }
  expect(warnings(world)).toHaveLength(1)
})

test("a message that the host wrote does not take the place of the user's latest", async () => {
  const { session } = setUp({ dcp: limitedTo(20_000) })
  await session.say("FIRST-PROMPT")
  await session.say("LATEST-PROMPT")
  session.add("user", [{ type: "text", text: "A background task has finished.", synthetic: true }])
  for (const n of times(11, (n) => n)) await session.step({ ...shell(`RESULT-${n}`, 20), text: filler("PROSE", 2000) })
  expect(session.requests.at(-1).text).toMatch(/FIRST-PROMPT[\s\S]*LATEST-PROMPT[\s\S]*MODEL-SUMMARY/)
})

test("a summarizer.model that failed rests, while the session's model goes on", async () => {
  const { world, session } = setUp({ dcp: limitedTo(12_000, { summarizer: { model: "mock/broken" } }) })
  world.summarizer = ({ model }) => (model.name === "mock/broken" ? "" : "## Goal\nSUMMARY")
  for (const n of times(15, (n) => n)) await session.say(`question ${n}`, { text: filler("PROSE", 2000) })
  expect(world.completions.map(({ model }) => model.name).join()).toMatch(/^mock\/broken(,mock\/m){3,}$/)
})

test("protected content over the limit does not stop finished work from going", async () => {
  const { session } = setUp({ dcp: limitedTo(10_000) })
  const { text, tokens } = await session.say("TASK", skill(12_000), ...work(60))
  expect(text.match(/SKILL|WORK-5\./g)).toEqual(["SKILL"])
  expect(tokens).toBeLessThan(60_000)
})

/** A model that fetches whichever of `length` files it lacks. Says how many fetches it took to see them all. */
async function gather(session, length, tokens) {
  let fetches = 0
  session.user("Review the src folder for inconsistencies between modules.")
  while (fetches < 4 * length) {
    const { parts } = await session.step(({ text }) => {
      const missing = times(length, (n) => n).find((n) => !text.includes(`SOURCE-${n}.`))
      return missing === undefined
        ? { text: "the review" }
        : reading(`/src/f${missing}.ts`, `SOURCE-${missing}.`, tokens)
    })
    if (parts[0].type === "text") break
    fetches++
  }
  return fetches
}

test("all that is finished goes before any of the work in hand", async () => {
  const { session } = setUp({ dcp: limitedTo(50_000) })
  await session.say("earlier", ...work(8))
  await moveOn(session)
  expect(await gather(session, 14, 2700)).toBe(14)
})

test.each([
  ["an earlier prompt", true],
  ["the prompt in hand", false],
])("the bulk of a paste in %s goes before the model's files, and its instruction stays", async (_, earlier) => {
  const { session } = setUp({ window: 64_000 })
  const paste = `Why does this crash?\n${filler("PASTED", 20_000)}\n\nAnd here is the other log, from staging:\n\n${filler("x", 20_000)}\nBe brief.`
  await session.say(paste, ...(earlier ? [] : times(7, (n) => reading(`/src/f${n}.ts`, `SOURCE-${n}.`, 2500))))
  expect(await gather(session, 7, 2500)).toBe(earlier ? 7 : 0)
  expect(session.requests.at(-1).messages[0].content).toMatch(
    /^Why does this crash\?[\s\S]{200,600}from staging:[\s\S]{200,600}Be brief\.\n\[dcp pruned m0001: the rest.*\n\[m0001\]$/,
  )
  expect(lastText(await session.say("find", recalling({ query: "PASTED" })))).toContain("--- m0001 the user")
})

test("a paste that cannot be sent at all is shortened at once", async () => {
  const { session } = setUp({ window: 32_000 })
  const { tokens, text } = await session.say(`Explain:\n${filler("PASTED", 40_000)}`)
  expect(tokens).toBeLessThan(5000)
  expect(text).toMatch(/^Explain:/)
})

test("a task that fits the window but not the limit finishes, and protected content gives way to it", async () => {
  const { session } = setUp({ window: 64_000, dcp: { compress: { maxContextLimit: 30_000 } } })
  await session.say("load", skill(20_000))
  expect(await gather(session, 15, 2700)).toBeLessThan(45)
  expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(60_000)
})

test("where pins leave no room for the task, the request is left to grow until the host compacts", async () => {
  const { session } = setUp({ window: 64_000 })
  await session.say("load", shell("PINNED", 35_000))
  await session.command("pin m0002")
  await gather(session, 10, 2700)
  const peak = Math.max(...session.requests.map(({ tokens }) => tokens))
  expect(peak).toBeGreaterThan(60_000)
  expect(peak).toBeLessThan(64_000)
})

test("the oldest screenshots go once the request has too many bytes, far under any limit in tokens", async () => {
  const { session } = setUp({ dcp: { provider: { maxRequestMegabytes: 1 } } })
  const shot = (n) => ({
    tool: "read",
    args: { filePath: `/${n}.png` },
    attachments: [{ mime: "image/png", url: `${n}`.padEnd(190_000, "x") }],
  })
  await session.say("check", ...times(8, shot))
  expect(session.requests.map(({ messages }) => messages.filter(({ files }) => files).length)).toEqual([
    0, 1, 2, 3, 4, 5, 2, 3, 4,
  ])
})

async function talk(session, turns) {
  for (const n of times(turns, (n) => n)) await session.say(`question ${n}`, { text: filler(`PROSE-${n}.`, 2000) })
}

test("a summary is written ahead, holds up no turn, survives a restart, and enters the view with the batch", async () => {
  const { world, session } = setUp({ dcp: limitedTo(30_000) })
  const summary = gate("## Goal\nPREPARED")
  world.summarizer = summary.step
  while (!world.completions.length) await talk(session, 1)
  await talk(session, 1)
  summary.release()
  await session.state.preparing.done
  world.restart()
  expect(rewrites(session.requests)).toBe(0)
  while (!rewrites(session.requests)) await talk(session, 1)
  expect(session.requests.at(-1).text).toContain("PREPARED")
  expect(world.completions).toHaveLength(1)
})

test("a summary that was written ahead is not used once its messages are undone", async () => {
  const { world, session } = setUp({ dcp: limitedTo(30_000) })
  world.summarizer = () => `## Goal\nSUMMARY-${world.completions.length}`
  while (!session.ledger.prepared) await talk(session, 1)
  session.undo(4)
  while (!session.ledger.decisions.blocks.size) await talk(session, 1)
  expect(session.requests.at(-1).text.match(/SUMMARY-\d/g)).toEqual(["SUMMARY-2"])
})

test("the summariser reads what a result said, and a reply that was cut off does not replace its summary", async () => {
  const { world, session } = setUp({ dcp: limitedTo(20_000) })
  await session.say("find the limit", reading("/limits.md", "The vendor allows 37 calls a minute.", 600))
  world.summarizer = ({ prompt }) =>
    world.completions.length > 1
      ? { text: "## Goal\nThe user", cutOff: true }
      : `## Limit\n${/37 calls/.exec(prompt)[0]}`
  await talk(session, 20)
  expect(world.completions[0].prompt).toMatch(
    /## Goal\n## Constraints\n## Decisions\n## Files changed\n## What failed\n## What is open/,
  )
  expect(session.requests.at(-1).text.match(/37 calls|## Goal/g)).toEqual(["37 calls"])
  expect(warnings(world)).toEqual([expect.stringContaining("cut off")])
})

test("the host's compaction gets a list that fits a smaller model, and the journal is not changed for it", async () => {
  const { session } = setUp({ models: [modelWith({ name: "mock/small", window: 20_000 })] })
  await talk(session, 15)
  session.model = "mock/small"
  const { tokens, text } = await session.compact()
  expect(tokens).toBeLessThan(16_000)
  expect(text).toMatch(/question 0[\s\S]*MODEL-SUMMARY[\s\S]*PROSE-14/)
  expect(session.ledger.decisions.blocks.size).toBe(0)
})

test.each([
  [15, 1],
  [15_000, 0],
])("where digests are enough, at an output price of %i there are %i summaries", async (output, summaries) => {
  const { world, session } = setUp({
    dcp: limitedTo(50_000),
    prices: { input: 3, output, cacheRead: 0.3, cacheWrite: 3.75 },
  })
  for (const n of times(6, (n) => n)) await session.say("go on", { text: filler(`PROSE-${n}.`, 2500) })
  session.user("go on")
  for (const step of work(40, 1000)) if (!rewrites(session.requests.slice(-2))) await session.step(step)
  expect(world.completions).toHaveLength(summaries)
  expect(session.requests.at(-1).tokens).toBeLessThan(32_000)
})
