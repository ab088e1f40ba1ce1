// What a release stored must open in every later one. Never regenerate these fixtures; add new ones beside them.
import { cpSync, readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"
import { expect, test } from "vitest"
import { Archive } from "../../lib/hosts/opencode2/archive.ts"
import { setUp } from "../support/memory/setup.js"
import { filler, lastText, recalling } from "../support/script.js"

const fixture = (format, name) => fileURLToPath(new URL(`../fixtures/format-${format}/${name}`, import.meta.url))

function storedSession(format) {
  const session = setUp().world.session(JSON.parse(readFileSync(fixture(format, "messages.json"), "utf8")))
  cpSync(fixture(format, "journal.jsonl"), session.state.journal.path)
  return session
}

const storedOriginals = (format, created = 1798207492025) =>
  new Archive(fixture(format, "originals")).before({ time: { created } })

test("a journal of format 1, with every kind of entry, opens whole", async () => {
  const session = storedSession(1)
  const { text } = await session.say("look")
  expect(session.state.journal).toMatchObject({ damaged: 0, newer: false })
  expect(text.match(/(RAW|SUMMARY|PROSE)-\w|MODEL-SUMMARY|PROTECTED|dcp pruned m\d+|dcp-note>A/g)).toEqual([
    "MODEL-SUMMARY",
    "RAW-A",
    "PROTECTED",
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
  const { messages, kept } = storedOriginals(1)
  expect(kept).toBe(2)
  expect(messages).toMatchObject([
    { key: "1798207491399u", texts: [{ text: "ASK-A", author: "user" }] },
    {
      key: "1798207491481acall_1",
      reasoning: "THOUGHT",
      calls: [{ raw: { tool: "shell", input: { command: "echo RAW-A" } }, output: "RAW-A\n" }],
    },
    { texts: [{ text: "done", author: "model" }] },
    { role: "user" },
    { texts: [{ text: "done", author: "model" }] },
  ])
})

test("a journal of format 2, with every kind of entry, opens whole", async () => {
  const session = storedSession(2)
  const { text } = await session.say("look")
  expect(session.state.journal).toMatchObject({ damaged: 0, newer: false })
  expect(text.match(/(RAW|SUMMARY|PROSE|THOUGHT)-\w|MODEL-SUMMARY|FILE-PINNED|dcp pruned m\d+/g)).toEqual([
    "MODEL-SUMMARY",
    "RAW-A",
    "RAW-C",
    "RAW-U",
    "RAW-B",
    "dcp pruned m0037",
    "FILE-PINNED",
    "dcp pruned m0038",
    "RAW-E",
  ])
  expect((await session.command("blocks all")).match(/merged|undone|pinned,|restored/g)).toEqual([
    "merged",
    "merged",
    "undone",
    "restored",
  ])
  expect(await session.command("pin")).toBe("Pinned: pinned.ts")
  expect(await session.command("manual")).toContain("is on")
  expect(await session.command("stats")).toMatch(/Summaries +cost \$0\.0100/)
  expect([...session.ledger.refetches]).toEqual([["1798348918471acall_41", [1]]])
  expect(session.ledger.cleanTails.get(1798207492025)).toMatchObject({ prompts: 1, calls: 2 })
  expect(lastText(await session.say("get", recalling({ ref: "m0004" })))).toContain(filler("PROSE-1", 450))
})

test("the model's blocks that format 2 put in a session apply without its journal", async () => {
  expect((await storedSession(2).exported().say("look")).text.match(/(RAW|SUMMARY)-E/g)).toEqual(["SUMMARY-E"])
})

test("originals that were stored beside format 2 open with what the host said of each call", () => {
  expect(storedOriginals(2).messages).toMatchObject([
    { texts: [{ text: "ASK-A", author: "user" }] },
    {
      calls: [
        { output: "RAW-A", raw: { exitCode: 1 } },
        { raw: { inner: [{ tool: "docs.find" }] } },
        { refused: true },
      ],
    },
    { texts: [{ text: "NESTED-RULE", author: "folderRules" }] },
  ])
})

test("a journal of format 3, with every kind of entry that it adds, opens whole", async () => {
  const session = storedSession(3)
  const { text } = await session.say("look")
  expect(session.state.journal).toMatchObject({ damaged: 0, newer: false })
  expect(text.match(/(RAW|SUMMARY)-\w|\w+-WORDS|FILE-PINNED|git push|pull\/77/g)).toEqual([
    "SPEC-WORDS",
    "FILE-PINNED",
    "git push",
    "SUMMARY-A",
    "NOTE-WORDS",
    "pull/77",
    "RAW-C",
    "RAW-D",
  ])
  const { ledger } = session
  expect(await session.command("context")).toMatch(/Briefs.*\nm0002 +spec\.md.*\n.*\nThe largest/)
  expect([ledger.handedFrom, [...ledger.mcp.loaded.keys()], [...ledger.prefixFailed]]).toEqual([
    ["ses_earlier"],
    ["hub_op1"],
    ["mock/m"],
  ])
  expect(ledger.imageCaps.get("mock/m")).toMatchObject({ most: 8 })

  expect(lastText(await session.say("get", recalling({ ref: "b1" })))).toContain(filler("RAW-A", 400))
})

test("a journal of format 4, with every kind of entry that it adds, opens whole", async () => {
  const session = storedSession(4)
  const { mcp, imageCaps, dismissed } = session.ledger
  expect(mcp).toMatchObject({ hidden: ["hub_op0", "hub_op2", "hub_op3"], tokens: 4113, loads: 1, usd: 0.00700005 })
  expect([...mcp.loaded.keys()]).toEqual(["hub_op1"])
  expect([...imageCaps.values()]).toMatchObject([{ most: 1, of: "documents" }])
  expect(dismissed.size).toBe(1)

  // With no new prompt, the copies are those that were stored.
  const { text } = await session.request()
  expect(session.state.journal).toMatchObject({ damaged: 0, newer: false })
  expect(text.match(/RAW-\w|\w+-WORDS|job [ap]"|NATIVE-SUMMARY|git push \w+|dcp pruned m\d+/g)).toEqual([
    "ASK-WORDS",
    'job a"',
    "RAW-P",
    'job p"',
    "NOTE-WORDS",
    "NATIVE-SUMMARY",
    "git push KEPT",
    "dcp pruned m0033",
    "dcp pruned m0034",
    "RAW-C",
  ])
  expect(await session.command("pin")).toBe("Pinned: m0002.2")
  expect((await session.command("note")).split("\n").slice(1)).toEqual(["NOTE-WORDS"])
  expect(lastText(await session.say("get", recalling({ ref: "b1" })))).toContain(filler("RAW-B", 3000))
})

test("originals of format 2, which were stored beside journals of format 4, open with each text's author", () => {
  expect(storedOriginals(4, 1798791014994).messages).toMatchObject([
    {
      texts: [
        { text: "ASK-A", author: "user" },
        { text: "ATTACHED", author: "file", path: "notes.md" },
      ],
    },
    { calls: [{ output: "RAW-A\n\nExited with code 1", raw: { exitCode: 1 } }] },
    { calls: [{ output: expect.stringContaining("RAW-B") }] },
    { texts: [{ text: expect.stringContaining("NESTED-RULE"), author: "folderRules" }] },
    { texts: [{ text: "done", author: "model" }] },
    { texts: [{ author: "host" }], typed: "MY-OBJECTIVE" },
    { texts: [{ text: "done", author: "model" }] },
  ])
})
