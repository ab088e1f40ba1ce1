import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { afterEach, expect, test, vi } from "vitest"
import { IDLE } from "../../lib/session/sessions.ts"
import { setUp, turn } from "../support/memory/setup.js"
import { modelWith } from "../support/memory/world.js"
import { compressing, extendsPrefix, filler, gate, times } from "../support/script.js"

const LIMITED = { dcp: { compress: { maxContextLimit: 12_000 } } }

async function talk(session, turns) {
  for (const n of times(turns, (n) => n)) await session.say(`question ${n}`, { text: filler(`PROSE-${n}.`, 2000) })
}

afterEach(() => vi.useRealTimers())

test("one session's failures, cooldown and costs change nothing in the next", async () => {
  const alone = setUp(LIMITED)
  await talk(alone.session, 12)

  const { world, session } = setUp(LIMITED)
  const { summarizer } = world
  world.summarizer = () => Promise.reject(new Error("down"))
  await talk(session, 16)
  expect(world.completions).toHaveLength(1)
  expect(session.ledger.emergencies.length).toBeGreaterThan(2)

  world.summarizer = summarizer
  const next = world.session()
  await talk(next, 12)
  expect(next.requests.map(({ messages }) => messages)).toEqual(alone.session.requests.map(({ messages }) => messages))
  expect([session.ledger.spentUsd, next.ledger.spentUsd > 0]).toEqual([0, true])
})

test("interleaved sessions on different models keep their own limits", async () => {
  const { world, session: large } = setUp({ models: [modelWith({ name: "mock/small", window: 20_000 })] })
  const small = Object.assign(world.session(), { model: "mock/small" })
  await Promise.all([talk(large, 15), talk(small, 15)])
  expect([large, small].map(({ requests }) => requests.at(-1).text.includes("PROSE-1."))).toEqual([true, false])
})

test("a session that waits on its summariser holds up no other, nor its own reports", async () => {
  const { world, session } = setUp(LIMITED)
  const summary = gate("## Goal\nLATE-SUMMARY")
  world.summarizer = summary.step
  const talking = talk(session, 6)
  await summary.reached
  expect((await turn(world.session(), "A")).text).toContain("RAW-A")
  expect(await session.command("blocks")).toBe("Nothing has been pruned yet.")
  summary.release()
  await talking
  expect(session.requests.at(-1).text).toContain("SUMMARY")
})

test.each([
  ["interrupted, as by an undo or a compaction", (_, session) => session.state.interrupt()],
  ["deleted", (world, session) => world.runtime.sessions.remove(session.id, "test")],
])("a summary for a session that was %s is discarded", async (name, change) => {
  const { world, session } = setUp(LIMITED)
  const summary = gate("## Goal\nLATE-SUMMARY")
  world.summarizer = summary.step
  await talk(session, 5)
  const { path } = session.state.journal
  session.user("more")
  const sending = session.request()
  await summary.reached
  await change(world, session)
  summary.release()
  expect((await sending).text).not.toContain("LATE")
  expect(world.completions[0].signal.aborted).toBe(true)
  expect(existsSync(dirname(path))).toBe(name !== "deleted")
  expect(session.ledger.decisions.blocks.size).toBe(0)
})

test("an idle session leaves memory, and comes back the same", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] })
  const { world, session } = setUp()
  await turn(session, "A")
  const before = await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY"))
  vi.advanceTimersByTime(IDLE.ms)
  expect(world.runtime.sessions.size).toBe(0)
  expect(extendsPrefix(before, await session.say("again"))).toBe(true)
})
