import { readFileSync } from "node:fs"
import { beforeEach, describe, expect, test } from "vitest"
import { HOSTS, textOf } from "../support/real/index.js"
import {
  approachLimit,
  compactions,
  dcp,
  eventually,
  journalOf,
  leapOverLimit,
  onOneHost,
  ownHost,
  printing,
  sessionOn,
  sharedHost,
  sideRequests,
  talkUntil,
  work,
} from "../support/real/stage.js"
import { compressCall, filler, gate, lastText, rewrites, times } from "../support/script.js"

const upTo = (maxContextLimit) => ({ compress: { maxContextLimit } })

/** Each model with its settings. */
const MODELS = {
  small: [{ window: 64_000 }],
  dense: [{ window: 100_000, tokenRatio: 1.7 }],
  hoarding: [{ window: 64_000 }, { contextMode: "max" }],
  tiny: [{ window: 32_000 }],
  nudged: [{}, { contextMode: "max", compress: { minContextLimit: 20_000, iterationNudgeThreshold: 5 } }],
  delegating: [{}, { ...upTo(20_000), summarizer: { model: "mock/cheap", timeoutSeconds: 2 } }],
  cheap: [{}],
  capped: [{}, upTo(40_000)],
  huge: [{ window: 1_000_000 }, { contextMode: "max" }],
  smaller: [{ window: 100_000 }, { contextMode: "max", compress: { modelMaxLimits: { "mock/sm*": "30%" } } }],
}
const OPTIONS = {
  models: Object.fromEntries(Object.entries(MODELS).map(([id, [model]]) => [id, model])),
  dcp: { models: Object.fromEntries(Object.entries(MODELS).map(([id, [, dcp = {}]]) => [`mock/${id}`, dcp])) },
}

async function talk(session) {
  for (const n of times(25, (n) => n)) {
    await session.say(n ? `question ${n}` : "FIRST-INSTRUCTION", { text: filler(`PROSE-${n}.`, 3300) })
  }
}

describe.each(HOSTS)("the upper limit on $name", ({ start, version }) => {
  const host = sharedHost(start, OPTIONS)
  let since = 0
  beforeEach(() => {
    since = host.provider.requests.length
  })
  const asked = () => sideRequests(host, since)

  /** No native compaction, and the first instruction still in view. The host checks that nothing was refused. */
  async function expectHeld(session) {
    expect(await compactions(session)).toBe(0)
    expect(session.sent().at(-1).text).toContain("FIRST-INSTRUCTION")
  }

  // The hosts share these out. The window of 32K has room for only a few results beside the frame.
  test.each(
    [
      { on: 1, model: "dense", size: 4000, mostRewrites: 7 },
      { on: 1, model: "tiny", size: 1800, mostRewrites: 15 },
      { on: 2, model: "small", size: 4000, mostRewrites: 7 },
      { on: 2, model: "hoarding", size: 4000, mostRewrites: 7 },
    ].filter(({ on }) => on === version),
  )("30 results in one turn fit the $model model", async ({ model, size, mostRewrites }) => {
    const session = await sessionOn(host, model)
    const last = await session.say("FIRST-INSTRUCTION", ...times(30, (n) => printing(host, `RESULT-${n}.`, size)))
    await expectHeld(session)
    expect(lastText(last)).toContain(filler("RESULT-29.", size))
    expect(rewrites(session.sent())).toBeLessThanOrEqual(mostRewrites)
  })

  test("25 turns of prose are held by a hidden, tool-less summariser, whose cost stays visible", async () => {
    let calls = 0
    host.provider.side = () => ({ text: `## Goal\nRUNNING-SUMMARY-${++calls}` })
    const session = await sessionOn(host, "small")
    await talk(session)
    await expectHeld(session)
    expect(asked().length).toBeGreaterThan(1)
    expect(asked().flatMap(({ tools }) => tools)).toEqual([])
    expect(asked()[1].text).toMatch(/<dcp-previous>\n## Goal\nRUNNING-SUMMARY-1/)
    // The last summary may have been written ahead, for a batch that is a request or two away.
    for (const n of times(3, (n) => n)) {
      if (session.sent().at(-1).text.includes(`RUNNING-SUMMARY-${calls}`)) break
      await session.say(`one more ${n}`, { text: filler("", 3300) })
    }
    const { text, body } = session.sent().at(-1)
    expect(text.match(/RUNNING-SUMMARY-\d/g)).toEqual([`RUNNING-SUMMARY-${calls}`])
    expect(JSON.stringify(body.tools)).not.toContain("summarizer")
    expect(await dcp(host, session, "stats")).toMatch(/Summaries +cost \$0\.\d*[1-9]/)
  })

  test("the same with the summariser failing", async () => {
    host.provider.side = () => ({ status: 500 })
    const session = await sessionOn(host, "small")
    await talk(session)
    await expectHeld(session)
    expect(asked().length).toBeGreaterThan(0)
    expect(asked().length).toBeLessThanOrEqual(4)
    expect(await dcp(host, session, "blocks")).toMatch(/ → .*an extract stands for it/)
  })

  onOneHost(version)("a frame that is over the limit causes no rewrite, no summary and no demand", async () => {
    const own = await ownHost(start, { files: { "AGENTS.md": filler("RULES", 12_000) }, dcp: upTo(15_000) })
    const session = await own.session()
    const last = await session.say("FIRST-INSTRUCTION", ...times(20, (n) => printing(own, `RESULT-${n}.`, 1500)))
    await expectHeld(session)
    expect({ rewrites: rewrites(session.sent()), summaries: sideRequests(own).length }).toEqual({
      rewrites: 0,
      summaries: 0,
    })
    expect(last.text).not.toContain("<dcp-note>")
    expect(await dcp(own, session, "plan")).toMatch(/The room goes to the system prompt and tools/)
  })

  onOneHost(version)("a model that obeys every nudge compresses once and goes back to work", async () => {
    const session = await sessionOn(host, "nudged")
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
    host.provider.side = ({ model }) =>
      model === "cheap" ? { text: "HALF", stall: true } : { text: "## Goal\nFROM-SESSION-MODEL" }
    const session = await sessionOn(host, "delegating")
    await talkUntil(session, ({ text }) => text.includes("FROM-SESSION-MODEL"))
    expect(asked().map(({ model }) => model)).toEqual(["cheap", "delegating"])
    await eventually(() => expect(asked()[0].closed).toBe(true))
  })

  test("aborting a turn aborts the summariser, awaited or not, and its late reply is discarded", async () => {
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
      const late = gate({ text: "## Goal\nLATE-SUMMARY" })
      host.provider.side = late.step
      const session = await sessionOn(host, "capped")
      const { turn } = await reachSummarizer(session, late)
      await session.abort()
      await turn
      // This queues behind the aborted request, so it returns only if that has let go.
      expect(await dcp(host, session, "manual off")).toContain("off")
      // On opencode 2 a call can be dropped only once its reply has begun.
      if (version === 1) await eventually(async () => expect((await late.reached).closed).toBe(true))
      late.release()
      host.provider.side = () => ({ text: "## Goal\nTIMELY-SUMMARY" })
      await talkUntil(session, ({ text }) => text.includes("TIMELY-SUMMARY"), 3000)
      expect(readFileSync(journalOf(host, session), "utf8")).not.toContain("LATE-SUMMARY")
    }
  })

  test("after a switch to a smaller model, its first request fits", async () => {
    const session = await sessionOn(host, "huge")
    const large = await session.say("FIRST-INSTRUCTION", ...times(8, (n) => printing(host, `RESULT-${n}.`, 6000)))
    expect(large.tokens).toBeGreaterThan(50_000)
    await host.restart()
    await session.use({ model: "smaller" })
    expect((await session.say("go on")).tokens).toBeLessThan(30_000)
    await expectHeld(session)
  })
})
