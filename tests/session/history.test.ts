import { expect, test, vi } from "vitest"
import { loadHistory } from "../../lib/session/history.ts"
import { setUp, shell, turn } from "../support/memory/setup.js"
import { compressing, lastText, recalling } from "../support/script.js"

const markers = ({ text }) => text.match(/(RAW|SUMMARY)-[A-D]/g)

async function compressed(options) {
  const { world, session } = setUp(options)
  await session.say("ASK", shell("RAW-A"), { calls: [shell("RAW-B"), shell("RAW-C")] })
  await session.say("go", compressing("RAW-A", "RAW-C", "SUMMARY-A"))
  await turn(session, "D")
  return { world, session }
}

test("deleting a block's last message and the whole turn after it brings nothing back", async () => {
  const { session } = await compressed()
  session.stored.splice(2, 5)
  expect(markers(await session.say("look"))).toEqual(["SUMMARY-A", "RAW-D"])
})

test.each([false, true])(
  "deleting a covered step's first call brings nothing back (then forked: %s)",
  async (forked) => {
    const { world, session } = await compressed()
    session.stored[2].parts.shift()
    world.restart()
    expect(markers(await (forked ? session.fork() : session).say("look"))).toEqual(["SUMMARY-A", "RAW-D"])
  },
)

test("a stub stays on its own call when the call before it is deleted", async () => {
  const { session } = setUp()
  await session.say("ASK", { calls: [shell("RAW-A"), shell("RAW-B"), shell("RAW-C")] })
  await session.command("sweep 1")
  session.stored[1].parts.shift()
  expect(markers(await session.say("look"))).toEqual(["RAW-B"])
})

test("a block that an undo has cut stays retired as the session goes on", async () => {
  const { world, session } = await compressed()
  session.undo(2)
  await turn(session, "D")
  world.restart()
  expect(markers(await session.say("look"))).toEqual(["RAW-A", "RAW-D"])
})

test.each([false, true])(
  "a fork made after the clock stepped back keeps its blocks (noticed late: %s)",
  async (late) => {
    const { world, session } = await compressed()
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() - 3_600_000)
    const fork = late
      ? world.session(structuredClone(session.stored), { parent: session.id, at: Date.now() })
      : session.fork()
    clock.mockRestore()
    expect(markers(await fork.say("look"))).toEqual(["SUMMARY-A", "RAW-D"])
  },
)

test("messages of one millisecond with one call id keep their names through a compaction and a fork", async () => {
  const { world, session } = setUp()
  world.tick = 0
  const same = (marker) => ({ ...shell(marker), id: "call_0" })
  await session.say(
    "ASK",
    same("RAW-A"),
    same("RAW-B"),
    same("RAW-C"),
    same("RAW-D"),
    compressing("RAW-C", "RAW-C", "SUMMARY-C"),
  )
  await session.compact(5)
  for (const one of [session, session.fork()]) {
    const request = await one.say("look")
    expect(request.text).toMatch(/<dcp-quote of="m0002"[^<]*RAW-A/)
    expect(markers(request)).toEqual(["RAW-A", "RAW-B", "SUMMARY-C", "RAW-D"])
    expect(request.text).toMatch(/RAW-D[^[]*\[m0005\]/)
  }
})

test("on another machine the model's blocks apply again, under their ids, and can be recalled and restored", async () => {
  const imported = (await compressed()).session.exported()
  expect(markers(await imported.say("look"))).toEqual(["SUMMARY-A", "RAW-D"])
  expect(lastText(await imported.say("get", recalling({ ref: "b1" })))).toContain("RAW-B")
  await imported.command("decompress 1")
  expect((await imported.say("look")).text).toMatch(/RAW-A[\s\S]*\[stored as b1\]/)
})

test("a compaction straight after an import is given nothing compressed", async () => {
  const imported = (await compressed()).session.exported()
  expect(markers(await imported.compact(6))).toEqual(["SUMMARY-A"])
})

test("a compress call whose block is nowhere keeps its summary", async () => {
  const imported = (await compressed()).session.exported()
  for (const { state } of imported.stored.flatMap(({ parts }) => parts)) if (state) state.metadata = { dcp: "damaged" }
  expect(markers(await imported.say("look"))).toEqual(["RAW-A", "RAW-B", "RAW-C", "SUMMARY-A", "RAW-D"])
})

test("what another plugin changes in a finished step is sent as changed", async () => {
  const { session } = setUp()
  await session.say("ASK", { text: "SECRET", calls: [shell("SECRET"), { tool: "bash", error: "SECRET" }] })
  await session.say("again")
  session.stored = JSON.parse(JSON.stringify(session.stored).replaceAll("SECRET", "******"))
  expect((await session.say("look")).text.match(/SECRET|\*{6}/g)).toEqual(["******", "******", "******"])
})

test("a result that the host's own pruning clears is no longer counted", async () => {
  const { session } = setUp()
  await turn(session, "A", 5000)
  await session.say("again")
  session.stored[1].parts[0].state.time.compacted = 1
  await session.say("look")
  expect(session.ledger.requests.at(-1).view).toBeLessThan(500)
})

test("an import covers the right one of two prompts of one millisecond, when an undo took a third", async () => {
  const { world, session } = setUp()
  world.tick = 0
  await turn(session, "A")
  await session.say("UNDONE")
  session.undo(3)
  await session.say("RAW-B", shell("RAW-C"))
  await session.say("RAW-D", compressing("RAW-B", "RAW-C", "SUMMARY-A"))
  const request = await session.exported().say("look")
  expect(markers(request)).toEqual(["RAW-A", "SUMMARY-A", "RAW-B", "RAW-D"])
  expect(request.text).toMatch(/<dcp-user [^>]*>RAW-B/)
})

test.each([false, true])(
  "a history is read again only where it has changed (after a restart: %s)",
  async (restarts) => {
    const { world, session } = await compressed()
    await session.request()
    if (restarts) world.restart()
    const load = async () => (await loadHistory(world.runtime, session.state)).all
    const before = restarts ? await load() : session.state.lastGood.conversation
    // A step under a summary, which a request does not look at.
    session.stored[1].parts[0].state.output = "CHANGED"
    const after = await load()
    expect(after.filter((message) => !before.includes(message))).toMatchObject([{ calls: [{ output: "CHANGED" }] }])
  },
)
