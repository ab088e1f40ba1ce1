import { expect, test } from "vitest"
import { export2Of, exportOf, readingSession, START } from "../replay/sessions.ts"
import { reportOn } from "./run.ts"

const SESSION = readingSession(1, 200)
const TEXT = JSON.stringify(exportOf(SESSION, { title: "Café ✓" }), null, 2)

test.each([
  ["a byte-order mark", `\ufeff${TEXT}`],
  ["Windows line ends", TEXT.replaceAll("\n", "\r\n")],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["the line that opencode prints first", `Exporting session: ses_1\n${TEXT}`],
])("an export with %s reads like a clean one", async (_, saved) => {
  const clean = await reportOn({ "a.json": TEXT })
  expect(clean.sessions).toMatchObject([{ title: "Café ✓", steps: 3 }])
  expect(await reportOn({ "a.json": saved })).toEqual(clean)
})

const [prompt, step] = exportOf(SESSION).messages
const [, step2] = export2Of(SESSION).messages

test.each([
  ["", "the file is empty"],
  [TEXT.slice(0, 500), "not JSON, or cut short"],
  [Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1]), "not JSON, or cut short"],
  [{ name: "a package" }, "not a session export (messages: "],
  [[], "not a session export (top level: "],
  [{ messages: [prompt, { ...step, parts: [{ type: "tool" }] }] }, "not a session export (messages.1.parts.0: a tool"],
  [{ info: { id: "ses_1" }, messages: [{ ...step2, model: undefined }] }, "not a session export (messages.0: a step"],
  [{ info: { id: "ses_1" }, messages: [{ ...step2, type: "compaction", status: "completed" }] }, "needs its summary"],
  [{ messages: [prompt, step, step] }, "its message 3 repeats an earlier one"],
  [{ messages: [prompt] }, "the session has no model steps"],
])("a damaged or foreign file is named and skipped, and the rest still runs: %#", async (content, reason) => {
  const { sessions, skipped } = await reportOn({ "bad.json": content, "good.json": TEXT })
  expect(skipped).toEqual([{ source: "bad.json", reason: expect.stringContaining(reason) }])
  expect(sessions).toMatchObject([{ source: "good.json", steps: 3 }])
})

test("a folder gives its .json files, each once", async () => {
  const files = {
    "saved/b.JSON": exportOf(SESSION),
    "saved/a.json": TEXT,
    "saved/notes.txt": "",
    "other/notes.txt": "",
  }
  const { sessions, skipped } = await reportOn(files, { args: ["saved", "saved/a.json", "other", "gone.json"] })
  expect(sessions.map(({ source }) => source)).toEqual(["saved/a.json", "saved/b.JSON"])
  expect(skipped).toEqual([
    { source: "other", reason: "the folder has no .json file" },
    { source: "gone.json", reason: "no such file" },
  ])
})

test.each([
  ["early.json", "late.json"],
  ["late.json", "early.json"],
])("two exports of one session count once, by the later: %s and %s", async (...args) => {
  const files = {
    "early.json": exportOf(SESSION, { id: "ses_a" }),
    "late.json": exportOf(readingSession(2, 200), { id: "ses_a" }),
  }
  const { total, skipped } = await reportOn(files, { args })
  expect(total).toMatchObject({ sessions: 1, steps: 6 })
  expect(skipped).toEqual([{ source: "early.json", reason: "it is the same session as late.json" }])
})

test("a subagent's export counts under the session that ran it, and one that is missing is named", async () => {
  const delegate = (sessionId: string) => ({
    call: { tool: "task", args: {}, output: "Done.", metadata: { sessionId } },
  })
  const { sessions, total } = await reportOn({
    "child.json": exportOf(SESSION, { id: "ses_child", parentID: "ses_top" }),
    "top.json": exportOf([{ prompt: "Go." }, delegate("ses_child"), delegate("ses_gone")], { id: "ses_top" }),
  })
  expect(total).toMatchObject({ sessions: 1, steps: 5 })
  expect(sessions).toMatchObject([
    {
      id: "ses_top",
      steps: 5,
      subagents: [{ id: "ses_child", steps: 3 }],
      warnings: ["its figures leave out 1 subagent: ses_gone"],
    },
  ])
})

test.each([
  ["inside output", { output: 50, reasoning: 30, total: 1150 }, 50],
  ["apart from it", { output: 50, reasoning: 30, total: 1180 }, 80],
  ["with no total", { output: 50, reasoning: 30 }, 80],
  ["left out of the total, and larger than output", { output: 50, reasoning: 70, total: 1150 }, 120],
])("reasoning that is counted %s is billed once, on both hosts", async (_, counts, billed) => {
  const entries = [{ prompt: "Think." }, { text: "Done." }]
  const [first, second] = [exportOf(entries), export2Of(entries)]
  const tokens = { input: 100, cache: { read: 900, write: 100 }, ...counts }
  first.messages[1].info.tokens = second.messages[1].tokens = tokens
  const { sessions } = await reportOn({ "1.json": first, "2.json": second })
  expect(sessions.map(({ without }) => without.outputTokens)).toEqual([billed, billed])
})

const COMPACTED = [...readingSession(3), { compaction: "All was fine." }, ...readingSession(2)]

test.each([
  ["all", /"(call_)?msg_\d+(-request)?"/g],
  ["some", /"msg_\d*[0-3](-request)?"/g],
  ["the references among", /(?<="parentID":)"[^"]+"/g],
])("with %s of its ids redacted to one word, an export gives the same figures", async (_, ids) => {
  const [first, second] = [exportOf(COMPACTED), export2Of(COMPACTED)]
  // Each compaction keeps the last answer.
  first.messages[12].parts[0].tail_start_id = "msg_00011"
  second.messages[12].metadata = { keepID: "msg_00011" }
  for (const text of [first, second].map((exported) => JSON.stringify(exported))) {
    const clean = await reportOn({ "a.json": text })
    expect(clean.sessions).toMatchObject([{ compactedAt: { without: [10] } }])
    expect(await reportOn({ "a.json": text.replace(ids, '"REDACTED"') })).toEqual(clean)
  }
})

test("sessions whose own ids are redacted to one word each count, once", async () => {
  const redacted = (created: number, parentID?: string) =>
    exportOf(SESSION, { id: "REDACTED", parentID, time: { created } })
  const { total, skipped } = await reportOn({
    "a.json": redacted(START),
    "b.json": redacted(START + 1),
    "c.json": redacted(START + 2, "REDACTED"),
    "d.json": redacted(START + 3, "REDACTED"),
  })
  expect([total.steps, skipped]).toEqual([12, []])
})
