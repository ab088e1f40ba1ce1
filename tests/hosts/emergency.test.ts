import { readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { HOSTS, textOf } from "../support/real/index.js"
import {
  approachLimit,
  dcp,
  eventually,
  isSummarizer,
  journalOf,
  leapOverLimit,
  ownHost,
  printing,
  sideRequests,
  talkUntil,
  work,
} from "../support/real/stage.js"
import { compressCall, filler, gate, lastText, rewrites, times } from "../support/script.js"

/** No native compaction, and the first instruction still in view. `ownHost` checks that nothing was refused. */
function expectHeld(host, session) {
  expect(
    sideRequests(host)
      .filter((request) => !isSummarizer(request))
      .map(({ text }) => text.slice(-200)),
  ).toEqual([])
  expect(session.sent().at(-1).text).toContain("FIRST-INSTRUCTION")
}

async function talk(session, turns) {
  for (const n of times(turns, (n) => n)) {
    await session.say(n ? `question ${n}` : "FIRST-INSTRUCTION", { text: filler(`PROSE-${n}.`, 2000) })
  }
}

describe.each(HOSTS)("the governor on $name", ({ start, version }) => {
  test.each([
    { tokenRatio: 1, window: 64_000, contextMode: "low" },
    { tokenRatio: 1.7, window: 100_000, contextMode: "low" },
    { tokenRatio: 1, window: 64_000, contextMode: "max" },
    { tokenRatio: 1, window: 32_000, contextMode: "low", size: 1500 },
  ])(
    "50 results in one turn, $window window, ratio $tokenRatio, $contextMode",
    async ({ tokenRatio, window, contextMode, size = 3000 }) => {
      const host = await ownHost(start, { tokenRatio, window, dcp: { contextMode } })
      const session = await host.session()
      const last = await session.say("FIRST-INSTRUCTION", ...times(50, (n) => printing(host, `RESULT-${n}.`, size)))
      expectHeld(host, session)
      expect(lastText(last)).toContain(filler("RESULT-49.", size))
      // The window of 32K has room for only a few results beside the frame.
      expect(rewrites(session.sent())).toBeLessThanOrEqual(window > 32_000 ? 12 : 25)
    },
  )

  test("40 turns of prose are held by a hidden, tool-less summariser, whose cost stays visible", async () => {
    const host = await ownHost(start, { window: 64_000 })
    let calls = 0
    host.provider.side = () => ({ text: `RUNNING-SUMMARY-${++calls}` })
    const session = await host.session()
    await talk(session, 40)
    expectHeld(host, session)
    const asked = sideRequests(host)
    expect(asked.length).toBeGreaterThan(1)
    expect(asked.flatMap(({ tools }) => tools)).toEqual([])
    expect(asked[1].text).toMatch(/<dcp-previous>\nRUNNING-SUMMARY-1/)
    expect(
      session
        .sent()
        .at(-1)
        .text.match(/RUNNING-SUMMARY-\d/g),
    ).toEqual([`RUNNING-SUMMARY-${calls}`])
    expect(JSON.stringify(session.sent().at(-1).body.tools)).not.toContain("summarizer")
    expect(await dcp(host, session, "stats")).toMatch(/The summariser cost \$0\.\d*[1-9]/)
  })

  test("the same with the summariser failing", async () => {
    const host = await ownHost(start, { window: 64_000 })
    host.provider.side = () => ({ status: 500 })
    const session = await host.session()
    await talk(session, 40)
    expectHeld(host, session)
    expect(sideRequests(host).length).toBeGreaterThan(0)
    expect(sideRequests(host).length).toBeLessThanOrEqual(4)
    expect(await dcp(host, session, "blocks")).toMatch(/extract +active/)
  })

  test("a frame that is over the limit causes no rewrite, no summary and no demand", async () => {
    const files = { "AGENTS.md": filler("RULES", 12_000) }
    const host = await ownHost(start, { window: 100_000, files, dcp: { compress: { maxContextLimit: 15_000 } } })
    const session = await host.session()
    const last = await session.say("FIRST-INSTRUCTION", ...times(35, (n) => printing(host, `RESULT-${n}.`, 1000)))
    expectHeld(host, session)
    expect([rewrites(session.sent()), sideRequests(host).length]).toEqual([0, 0])
    expect(last.text).not.toContain("<dcp-note>")
    expect(await dcp(host, session, "plan")).toMatch(/The room goes to the system prompt and tools/)
  })

  test("a model that obeys every nudge compresses once and goes back to work", async () => {
    const dcp = { contextMode: "max", compress: { minContextLimit: 20_000, iterationNudgeThreshold: 5 } }
    const host = await ownHost(start, { dcp })
    const session = await host.session()
    const steps = [...work(host, 5, 4000), ...work(host, 8, 100)].flatMap(({ calls }) => calls)
    let compressions = 0
    const obedient = (request) => {
      if (!lastText(request).includes("<dcp-note>")) return steps.shift() ?? { text: "finished" }
      compressions++
      const refs = request.messages
        .filter(({ role }) => role === "tool")
        .map((message) => /m\d+(?=(\.\d)?\]$)/.exec(textOf(message))[0])
      return compressCall(refs[0], refs.at(-2), "SUMMARY")
    }
    await session.say("FIRST-INSTRUCTION", ...times(35, () => obedient))
    expect([compressions, steps.length]).toEqual([1, 0])
  })

  test("summarizer.model is asked first, and the session's model when that times out", async () => {
    const dcp = { compress: { maxContextLimit: 20_000 }, summarizer: { model: "mock/cheap", timeoutSeconds: 2 } }
    const host = await ownHost(start, { models: { cheap: {} }, dcp })
    host.provider.side = ({ model }) =>
      model === "cheap" ? { text: "HALF", stall: true } : { text: "FROM-SESSION-MODEL" }
    const session = await host.session()
    await talkUntil(session, ({ text }) => text.includes("FROM-SESSION-MODEL"))
    expect(sideRequests(host).map(({ model }) => model)).toEqual(["cheap", "m"])
    await eventually(() => expect(sideRequests(host)[0].closed).toBe(true))
  })

  test("aborting a turn aborts the summariser, awaited or not, and its late reply is discarded", async () => {
    const host = await ownHost(start, { dcp: { compress: { maxContextLimit: 40_000 } } })
    async function awaited(session, late) {
      await leapOverLimit(session, 40_000)
      const turn = session.say("go on")
      await late.reached
      return { turn }
    }
    async function inBackground(session, late) {
      await approachLimit(session, 40_000)
      await late.reached
      const reply = gate({ text: "never" })
      const turn = session.say("go on", reply.step)
      await reply.reached
      return { turn }
    }
    for (const reachSummarizer of [awaited, inBackground]) {
      const late = gate({ text: "LATE-SUMMARY" })
      host.provider.side = late.step
      const session = await host.session()
      const { turn } = await reachSummarizer(session, late)
      await session.abort()
      await turn
      // This queues behind the aborted request, so it returns only if that has let go.
      expect(await dcp(host, session, "manual off")).toContain("off")
      // On opencode 2 a call can be dropped only once its reply has begun.
      if (version === 1) await eventually(async () => expect((await late.reached).closed).toBe(true))
      late.release()
      host.provider.side = () => ({ text: "TIMELY-SUMMARY" })
      await talkUntil(session, ({ text }) => text.includes("TIMELY-SUMMARY"), 3000)
      expect(readFileSync(journalOf(host, session), "utf8")).not.toContain("LATE-SUMMARY")
    }
  })

  test("after a switch to a smaller model, its first request fits", async () => {
    const host = await ownHost(start, {
      window: 1_000_000,
      models: { small: { window: 100_000 } },
      dcp: { contextMode: "max", compress: { modelMaxLimits: { "mock/sm*": "30%" } } },
    })
    const session = await host.session()
    const large = await session.say("FIRST-INSTRUCTION", ...times(8, (n) => printing(host, `RESULT-${n}.`, 6000)))
    expect(large.tokens).toBeGreaterThan(50_000)
    await host.restart()
    await session.use({ model: "small" })
    expect((await session.say("go on")).tokens).toBeLessThan(30_000)
    expectHeld(host, session)
  })
})
