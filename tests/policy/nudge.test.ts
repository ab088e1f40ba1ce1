import { expect, test } from "vitest"
import { setUp, shell, writing } from "../support/memory/setup.js"
import { compressing, count, filler, lastText, rewrites, times } from "../support/script.js"

const nudging = (compress = {}, more = {}) => ({
  dcp: { contextMode: "max", compress: { minContextLimit: 0, ...compress } },
  ...more,
})

/** The requests, counted from 1, that end on a nudge. */
const nudged = ({ requests }) =>
  requests.flatMap((request, index) => (lastText(request).includes("<dcp-note>") ? [index + 1] : []))

async function chat(session, turns, tokens = 1000) {
  for (const n of times(turns, (n) => n)) await session.say(`question ${n}`, { text: filler(`ANSWER-${n}.`, tokens) })
}

test.each([false, true])(
  "with an interval of 10 and 13 turns behind it, the next nudge is 7 turns on (restarted: %s)",
  async (restart) => {
    const { world, session } = setUp(nudging({ nudgeFrequency: 10 }))
    await chat(session, 13)
    if (restart) world.restart()
    await chat(session, 10)
    expect(nudged(session)).toEqual([10, 20])
  },
)

test("nudges never change what was sent, and stop once three were ignored", async () => {
  const { session } = setUp(nudging())
  await chat(session, 40)
  expect(nudged(session)).toHaveLength(3)
  expect(rewrites(session.requests)).toBe(0)
})

test("a nudge names the largest targets, and waits mid-turn for iterationNudgeThreshold", async () => {
  const { session } = setUp(nudging({ iterationNudgeThreshold: 16, nudgeForce: "strong" }))
  const sizes = [500, 9000, 500, 4000, ...times(12, () => 50)]
  // The writes use up the results before them, which only then are targets.
  const busy = (n) => shell(`R${n}`, sizes[n])
  const steps = sizes.map((_, n) => (n % 2 === 0 && n > 3 ? writing(`/${n}`) : busy(n)))
  await session.say("TASK", writing("/first"), ...steps)
  expect(nudged(session)).toEqual([17])
  expect(lastText(session.requests[16])).toMatch(
    /Call compress on finished work now\. Largest: m0004 tool result \(9\.\dK\); m0006 /,
  )
})

test("no nudge invites the model to give up research that it has not used", async () => {
  const { session } = setUp(nudging({ iterationNudgeThreshold: 5 }))
  await session.say("TASK", ...times(30, (n) => shell(`R${n}`, 2000)))
  expect(nudged(session)).toEqual([])
})

test("a compression starts the count of ignored nudges again", async () => {
  const { session } = setUp(nudging())
  await chat(session, 25)
  await session.say("now", compressing("question 0", "question 20", "SUMMARY"))
  await chat(session, 10)
  expect(nudged(session).length).toBeGreaterThan(3)
})

test.each([
  ["there is nothing worth compressing", nudging(), 20],
  ["the request is under the lower limit", nudging({ minContextLimit: 50_000 }), 1000],
  ["the session is in manual mode", { dcp: { ...nudging().dcp, manualMode: { enabled: true } } }, 1000],
  ["the tool is denied", nudging({ permission: "deny" }), 1000],
])("there is none when %s", async (_, options, tokens) => {
  const { session } = setUp(options)
  await chat(session, 20, tokens)
  expect(nudged(session)).toEqual([])
})

test("there is none straight after a compaction", async () => {
  const { session } = setUp(nudging({ nudgeFrequency: 1 }))
  await chat(session, 4, 5000)
  await session.compact(2)
  expect(lastText(await session.say("next"))).not.toContain("<dcp-note>")
})

test("120K of a 1M window is no emergency, and near the limit the wording changes", async () => {
  const wording = async (window) => {
    const { session } = setUp(nudging({}, { window }))
    await chat(session, 5, 30_000)
    return /<dcp-note>([^.]*)/.exec(session.requests.at(-1).text)[1]
  }
  expect([await wording(1e6), await wording(165_000)]).toEqual(["A new turn begins", "The context is getting full"])
})

test("a batch drops the nudges after its first change, and no others", async () => {
  const { session } = setUp(nudging())
  await chat(session, 25)
  const before = await session.say("go", shell("BULK", 3000))
  await session.command("sweep")
  expect(count((await session.say("on")).text, "<dcp-note>")).toBe(count(before.text, "<dcp-note>"))
  expect(before.text).toContain("<dcp-note>")
  const after = await session.say("now", compressing("question 0", "question 1", "SUMMARY"))
  expect(after.text).not.toContain("<dcp-note>")
})
