// What a release stored must open in every later one. Never regenerate these fixtures; add new ones beside them.
import { cpSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, test } from "vitest"
import { Archive } from "../../lib/hosts/opencode2/archive.ts"
import { setUp } from "../support/memory/setup.js"
import { filler, lastText, recalling } from "../support/script.js"

const fixture = (name) => fileURLToPath(new URL(`../fixtures/format-1/${name}`, import.meta.url))

test("a journal of format 1, with every kind of entry, opens whole", async () => {
  const { world } = setUp()
  const session = world.session(JSON.parse(readFileSync(fixture("messages.json"), "utf8")))
  cpSync(fixture("journal.jsonl"), session.state.journal.path)

  const { text } = await session.say("look")
  expect(session.state.journal).toMatchObject({ damaged: 0, newer: false })
  expect(text.match(/(RAW|SUMMARY|PROSE)-\w|MODEL-SUMMARY|PROTECTED|dcp pruned m\d+|dcp-note>A/g)).toEqual([
    "MODEL-SUMMARY",
    "PROTECTED",
    "RAW-A",
    "dcp-note>A",
    "PROSE-3",
    "SUMMARY-B",
    "dcp-note>A",
    "RAW-C",
    "RAW-D",
    "dcp pruned m0022",
  ])
  expect(await session.command("blocks")).toMatch(
    /b1 .*\n.* → .*a model summarised it\nb2 .*\n.* → .*the model summarised it\nb3 .*\n +restored/,
  )
  expect(await session.command("manual")).toContain("is on")
  expect(await session.command("stats")).toMatch(/Summaries +cost \$0\.0100/)
  expect([...session.ledger.warned]).toEqual(["floor:9000"])
  expect(lastText(await session.say("get", recalling({ ref: "b2" })))).toContain(filler("RAW-B", 120))
})

test("originals of format 1 open whole", () => {
  const { messages, kept } = new Archive(fixture("originals")).before({ time: { created: 1798207492025 } })
  expect(kept).toBe(2)
  expect(messages).toMatchObject([
    { key: "1798207491399u", texts: ["ASK-A"] },
    {
      key: "1798207491481acall_1",
      reasoning: "THOUGHT",
      calls: [{ tool: "shell", input: { command: "echo RAW-A" }, output: "RAW-A\n" }],
    },
    { texts: ["done"] },
    { role: "user" },
    { texts: ["done"] },
  ])
})
