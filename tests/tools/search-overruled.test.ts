import { expect, test } from "vitest"
import { handOff, start } from "../support/memory/moves.js"
import { shell } from "../support/memory/setup.js"
import { compressing, recalling } from "../support/script.js"

async function withUndoneSubagent() {
  const { world, session } = start()
  await session.say("hello")
  const child = Object.assign(world.session(), { parent: session.id })
  await child.say("Look into the layoffs.", { text: "UNDONE-FINDING on the layoffs" })
  await session.say("Research the layoffs.", {
    tool: "task",
    args: { prompt: "Look into the layoffs.", description: "research", subagent_type: "explore" },
    output: `task_id: ${child.id}\n<task_result>ok</task_result>`,
    metadata: { sessionId: child.id },
  })
  session.undo(2)
  await session.say("Something else.")
  return session
}

test("an undone turn's subagent is in no plain search after a handoff", async () => {
  const fresh = await handOff(await withUndoneSubagent())
  await fresh.say("go", recalling({ query: "layoffs" }))
  expect(fresh.lastResult).not.toContain("UNDONE-FINDING")
})

test("an undone turn's subagent is in no search of the project", async () => {
  expect(await (await withUndoneSubagent()).command("find --project layoffs")).not.toContain("UNDONE-FINDING")
})

test.each([{ query: "port" }, { ref: "b1" }])(
  "a corrected summary is recalled with its correction: %o",
  async (args) => {
    const { session } = start()
    await session.say("ASK", shell("RAW", 2000), compressing("ASK", "RAW", "The port is 8080."))
    await session.command("note b1 No, the port is 8443.")
    await session.compact()
    await session.say("Which?", recalling(args))
    expect(session.lastResult).toMatch(/8080[\s\S]*8443/)
  },
)

test("an old statement is not offered as newer because a handoff repeats it", async () => {
  const { session } = start()
  await session.say("The staging ssh port is 22.")
  await session.say("Harden it.", { text: "Done: the staging ssh port is now 49222." })
  await session.say("Now the docs.", { text: "Written." })
  const fresh = await handOff(session)
  await fresh.say("go")
  const third = await handOff(fresh)
  await third.say("Which?", recalling({ query: "staging ssh port" }))
  const newer = third.lastResult.split(/^--- /m).filter((hit) => hit.includes("newer than the hit above"))
  expect(newer.filter((hit) => !hit.includes("49222"))).toEqual([])
})
