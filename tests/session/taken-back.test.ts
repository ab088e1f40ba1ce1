// What the user has deleted is in no request, whatever quoted it.
import { expect, test } from "vitest"
import { afterBatch, moveOn, setUp, work, writing } from "../support/memory/setup.js"
import { compressing, filler, recalling, times } from "../support/script.js"

const run = (command, output) => ({ tool: "bash", args: { command }, output })

test.each([
  ["a digest", (session) => moveOn(session)],
  ["a shrunken digest", (session) => moveOn(session, 20)],
  ["a compaction's copies", (session) => session.compact().then(() => session.say("go on"))],
  [
    "an extract",
    (session) =>
      times(9, () => 0).reduce(
        (done) => done.then(() => session.say("more", { text: filler("", 2500) })),
        Promise.resolve(),
      ),
  ],
])("a deleted step leaves %s, its search and its handoff, and its neighbour stays", async (name, takeAway) => {
  for (const restarts of [false, true]) {
    const compress = { minContextLimit: 0, maxContextLimit: name === "an extract" ? 20_000 : "auto" }
    const { world, session } = setUp({ dcp: { compress, summarizer: { enabled: false } } })
    await session.say(
      "Ship it.",
      run("git push DELETED", "ok"),
      run("git push KEPT", "ok"),
      ...work(2, 2000),
      writing("/a"),
    )
    await takeAway(session)
    const before = (await afterBatch(session)).text
    expect([before.includes("DELETED"), before.includes('"command":"git push')]).toEqual([true, false])
    session.delete(session.stored[1])
    if (restarts) world.restart()
    const fresh = world.sessions.get(/ses_\w+/.exec(await session.command("handoff go on"))[0])
    const { text } = await session.say("and?", recalling({ query: "git push" }), recalling({ ref: "b1" }))
    expect([text, fresh.stored[0].parts[0].text].map((one) => [one.includes("DELETED"), one.includes("KEPT")])).toEqual(
      [
        [false, true],
        [false, true],
      ],
    )
    expect(text).not.toContain('"command":"git push')
  }
})

test("an extract that is written again without a deleted message keeps the model's summary that it took in", async () => {
  const { world, session } = setUp({ dcp: { compress: { maxContextLimit: 20_000 } } })
  const has = (origin) => [...session.ledger.decisions.blocks.values()].some((block) => block.origin === origin)
  const talk = (words) => session.say("more", { text: `${words} ${filler("", 2500)}` })
  do await talk("")
  while (!has("summarizer"))
  world.summarizer = () => "I cannot help with that."
  await talk("DELETED")
  const answer = session.stored.at(-1)
  while (!has("extract")) await talk("")
  session.delete(answer)
  const { text } = await session.say("and?")
  expect([text.includes("MODEL-SUMMARY"), text.includes("DELETED")]).toEqual([true, false])
})

test("a summary that an undo has cut into is in no search", async () => {
  const { session } = setUp()
  await session.say("FROM", run("cat a.log", filler("", 2000)))
  await session.say("Now the other.", run("cat b.log", filler("TO", 2000)))
  await session.say("tidy", compressing("FROM", "TO\n", "UNDONE-SUMMARY"))
  expect(await session.command("find UNDONE-SUMMARY")).toContain("Found in 1 place")
  session.undo(3)
  await session.say("Something else.")
  expect(await session.command("find UNDONE-SUMMARY")).toContain("is nowhere")
})
