// What the user has deleted is in no request, whatever quoted it.
import { expect, test } from "vitest"
import { afterBatch, moveOn, setUp, work, writing } from "../support/memory/setup.js"
import { filler, recalling, times } from "../support/script.js"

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
