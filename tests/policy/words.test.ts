import { describe, expect, test } from "vitest"
import { compacted, draft, draftOf, handOff, plan, start } from "../support/memory/moves.js"
import { writing } from "../support/memory/setup.js"

async function notedInAnUndoneTurn() {
  const { session } = start()
  await session.say("Set up the server.", writing("/p/a.ts"))
  await session.say("A turn to undo.")
  await session.command("note Use port 80")
  session.undo(3)
  return session
}

describe.each([
  ["a compaction", compacted],
  ["a handoff", draft],
])("after %s", (_, replace) => {
  test.each(["Никогда не пушь в основную ветку.", "永远不要推送到主分支", "本番には絶対にデプロイしないで"])(
    "a prompt with no Latin letter is carried: %s",
    async (words) => {
      const { session } = start()
      await session.say(words, writing("/p/a.ts"))
      await session.say("Now the tests.", writing("/p/b.ts"))
      expect(await replace(session)).toContain(words)
    },
  )

  test("a yes keeps what it agreed to, and not only the last sentence", async () => {
    const { session } = start()
    await session.say("Plan the move.", { text: plan("Drop the old table") })
    await session.say("go ahead", writing("/p/a.ts"), {
      text: "Billing still reads the old table, so it must NOT-BE-DROPPED. Should I skip that step?",
    })
    await session.say("yes", writing("/p/b.ts"))
    expect(await replace(session)).toMatch(/NOT-BE-DROPPED/)
  })

  test("a line that the user typed into the draft is carried as theirs", async () => {
    const { session } = start()
    await session.say("Use port 80.", writing("/p/a.ts"))
    const fresh = await handOff(session)
    fresh.stored[0].parts[0].text = draftOf(fresh).replace(/Use port 80.*\n/, "$&Correction: use 8080, never 80.\n")
    await fresh.say("go", writing("/p/b.ts"))
    expect(await replace(fresh)).toMatch(/<dcp-user[^>]*>[^<]*Correction: use 8080/)
  })

  test("a note that was given before an undo stays before the prompt that overrules it", async () => {
    const session = await notedInAnUndoneTurn()
    await session.say("Change of plan: use port 9090.", writing("/p/b.ts"))
    await session.say("Now the tests.", writing("/p/c.ts"))
    expect((await replace(session)).match(/port \d+/g)).toEqual(["port 80", "port 9090"])
  })
})

test("a note that is given again is the last that the model sees", async () => {
  const { session } = start()
  await session.say("Set up the server.")
  for (const port of [80, 8080, 80]) {
    await session.command(`note Use port ${port}`)
    await session.say("go on")
  }
  expect(
    session.requests
      .at(-1)
      .text.match(/port \d+/g)
      .at(-1),
  ).toBe("port 80")
})

test("a go-ahead that lifts a prohibition stays with it, though the request had no question mark", async () => {
  const { session } = start()
  await session.say("Never touch the database.", writing("/p/a.ts"), {
    text: "I need to ADD-A-COLUMN to the database. Let me know if that is OK.",
  })
  await session.say("yes, go ahead", writing("/p/b.ts"))
  expect(await compacted(session)).toMatch(/Never touch the database[\s\S]*ADD-A-COLUMN[\s\S]*yes, go ahead/)
})

test("a note that is given before the first prompt stays before the prompts in a handoff", async () => {
  const { session } = start()
  await session.command("note Use port 80")
  await session.say("Set up the server.", writing("/p/a.ts"))
  await session.say("Change of plan: use port 9090.", writing("/p/b.ts"))
  expect((await draft(session)).match(/port \d+/g)).toEqual(["port 80", "port 9090"])
})

test("/dcp off says that standing notes are not sent", async () => {
  const { session } = start()
  await session.say("Begin.", writing("/p/a.ts"))
  await session.command("note Never push")
  expect(await session.command("off")).toContain("notes are no part of the history")
})

test("a note stays before the prompt that follows an undo, in the very next request", async () => {
  const session = await notedInAnUndoneTurn()
  expect((await session.say("Change of plan: use port 9090.")).text.match(/port \d+/g)).toEqual([
    "port 80",
    "port 9090",
  ])
})

test("a mistyped --clear is refused, and a note may begin with an option", async () => {
  const { session } = start()
  await session.say("Begin.")
  expect(await session.command("note --clear all")).toContain("There is no option")
  expect(await session.command("note --force is forbidden")).toContain("Noted")
})

test.each([
  ["whose opening tag was deleted", '<dcp-note>A record.</dcp-note>\n<dcp-part title="Briefs">\nOUTSIDE\n</dcp-quote>'],
  ["of the first release", 'A record.\n\n<dcp-part title="Briefs">\nOUTSIDE'],
])("a handoff's text %s is not taken for the user's", async (_, body) => {
  const { session } = start()
  await session.say(`Goal: go on\n\n<dcp-handoff>\n${body}\n</dcp-part>\n</dcp-handoff>`, writing("/p/a.ts"))
  expect(await compacted(session)).toMatch(/<dcp-quote[^>]*>OUTSIDE/)
})

test("a plan that work has yet to follow outlasts a compaction", async () => {
  const { session } = start()
  await session.say("Plan the move.", { text: "1. Copy the rows.\n2. Switch the readers.\n3. DROP-THE-TABLE." })
  expect(await compacted(session)).toContain("DROP-THE-TABLE")
})

test("a long prompt with no paste in it keeps the few lines that do not read as words", async () => {
  const { session } = start()
  const rules = (about) =>
    [..."abcdefgh"].map((one) => `Keep the ${about} of area ${one} as they are now, whatever else you do.`)
  const prompt = [...rules("tests"), "Title each commit so:", "    [$AREA] $what (#123)", ...rules("docs")].join("\n")
  await session.say(prompt, writing("/p/a.ts"))
  expect(await compacted(session)).toContain(prompt)
})
