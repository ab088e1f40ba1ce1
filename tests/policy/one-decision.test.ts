// A reason that is added to reasons.ts, and nowhere else, holds against every way of pruning.

import { expect, test, vi } from "vitest"
import { firmNeed } from "../../lib/policy/retention/classes.ts"
import { afterBatch, moveOn, setUp, shell, work } from "../support/memory/setup.js"
import { compressing, filler, times } from "../support/script.js"

vi.mock("../../lib/policy/retention/reasons.ts", async (original) => {
  const real = await original()
  const added = ({ call }) => call?.output.includes("DEAR") && firmNeed("protected", "it is dear")
  return { ...real, REASONS: [...real.REASONS, added] }
})

async function start(compress = {}, tokens = 3000) {
  const { world, session } = setUp({ dcp: { compress: { minContextLimit: 0, ...compress } } })
  await session.say("Begin.", ...work(4, 100), shell("FROM"), shell("DEAR", tokens), shell("CHEAP", 3000), shell("TO"))
  return Object.assign(session, { notices: world.notices })
}

const PRUNINGS = {
  "a routine batch": async (session) => moveOn(session).then(() => afterBatch(session)),
  compress: (session) => session.say("Tidy up.", compressing("FROM", "TO", "SUMMARY")),
  sweep: (session) => session.command("sweep").then(() => session.say("Thanks.")),
}

test.each(Object.entries(PRUNINGS))("%s honours it", async (_, prune) => {
  const session = await start()
  expect((await prune(session)).text.match(/DEAR|CHEAP/g)).toEqual(["DEAR"])
  expect(await session.command("context")).toContain("it is dear")
})

test("an emergency batch and its summary honour it", async () => {
  const session = await start({ maxContextLimit: 16_000, minContextLimit: 16_000 })
  for (const n of times(12, (n) => n)) await session.say(`topic ${n}`, { text: filler("PROSE", 2000) })
  expect(
    session.requests
      .at(-1)
      .text.match(/DEAR|CHEAP|MODEL-SUMMARY/g)
      .sort(),
  ).toEqual(["DEAR", "MODEL-SUMMARY"])
})

test("the floor counts it", async () => {
  const session = await start({ maxContextLimit: 16_000 }, 20_000)
  expect((await session.say("And now?")).text).toContain("DEAR")
  expect(session.notices.map(({ text }) => text).join()).toMatch(/cannot bring this session under its limit.*m0007/)
})

test("a nudge does not offer it", async () => {
  const session = await start({ nudgeFrequency: 1, minContextLimit: 9000 }, 4000)
  session.world.runtime.config.strategies.digest.enabled = false
  await moveOn(session, 8)
  const nudges = [...session.ledger.decisions.nudges.values(), ...session.requests.map(({ text }) => text)].join()
  expect(nudges).toMatch(/Largest: m0008/)
  expect(nudges).not.toMatch(/m0007 tool result/)
})
