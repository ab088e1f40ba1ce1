import { expect, test } from "vitest"
import { check } from "../../lib/pipeline/check.ts"
import { fallback } from "../../lib/pipeline/fallback.ts"
import { render } from "../../lib/pipeline/render.ts"
import { asIs } from "../../lib/pipeline/view.ts"
import { setUp, shell, turn } from "../support/memory/setup.js"
import { compressCall, compressing, count } from "../support/script.js"

test("the whole output for a compressed range, parallel calls and a failed one", async () => {
  const { session } = setUp()
  await turn(session, "A")
  const calls = [
    { id: "x", tool: "glob", output: "a.ts" },
    { id: "y", tool: "read", error: "missing" },
  ]
  const { messages } = await session.say(
    "next",
    { reasoning: "hm", calls },
    { ...compressCall("m0001", "m0002", "did A"), id: "z" },
  )
  const call = (id, name, args = "{}") => ({ id, type: "function", function: { name, arguments: args } })
  expect(messages).toEqual([
    {
      role: "user",
      content:
        '<dcp-summary id="b1" topic="earlier work" covers="m0001-m0002">\nRecord of earlier work, not a request:\ndid A\n</dcp-summary>\n' +
        '<dcp-user of="m0001" answered="m0003">ASK-A</dcp-user>\n<dcp-quote of="m0002">bash "job 57197"</dcp-quote>',
    },
    { role: "assistant", content: "SAID-A" },
    { role: "user", content: "next\n[m0004]" },
    { role: "assistant", content: "", reasoning_content: "hm", tool_calls: [call("x", "glob"), call("y", "read")] },
    { role: "tool", tool_call_id: "x", content: "a.ts\n[m0005.1]" },
    { role: "tool", tool_call_id: "y", content: "missing\n[m0005.2]" },
    {
      role: "assistant",
      content: "",
      tool_calls: [call("z", "compress", '{"pruned":"[stored as the summary above]"}')],
    },
    { role: "tool", tool_call_id: "z", content: expect.stringMatching(/^Compressed into b1, .*\n\[m0006\]$/) },
  ])
})

test.each([
  ["an empty reply", { text: "" }, "user"],
  ["a reply that was only an echoed ref", { text: "[m0001]", reasoning: "hm" }, "user"],
  ["an aborted reply", { text: "I was about to" }, "user assistant user"],
])("a history that ends on %s gives a valid request", async (_, reply, roles) => {
  const { session } = setUp()
  await session.say("hello", reply)
  const request = await session.request()
  expect(request.invalid).toBeUndefined()
  expect(request.messages.map(({ role }) => role).join(" ")).toBe(roles)
  expect(count(request.text, "[m000")).toBe(1)
})

test("a history whose order is not that of its times compresses by its order", async () => {
  const { session } = setUp()
  session.user("ASK-A").info.time.created += 5000
  await session.step(shell("RAW-A"))
  session.user("ASK-B").info.time.created -= 5000
  await session.step(shell("RAW-B"))
  const before = await session.say("go")
  const after = await session.say("go", compressing("ASK-A", "RAW-B", "SUMMARY"))
  expect(after.text).not.toMatch(/RAW-/)
  expect(after.tokens).toBeLessThan(before.tokens)
})

test("a block that covers an earlier compress call keeps both summaries", async () => {
  const { session } = setUp()
  await turn(session, "A")
  await session.say("ASK-B", compressing("ASK-A", "RAW-A", "SUMMARY-A"), shell("RAW-B"))
  const { text } = await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
  expect(text.match(/(RAW|SUMMARY)-[AB]/g)).toEqual(["SUMMARY-A", "SUMMARY-B"])
})

test("when an undo retires a wide block, the whole block inside it stands again", async () => {
  const { session } = setUp()
  await turn(session, "A")
  await turn(session, "B")
  await session.say(
    "go",
    compressing("ASK-A", "RAW-A", "SUMMARY-A"),
    compressing("ASK-B", "RAW-B", "x"),
    compressCall("b1", "b2", "WIDE"),
  )
  session.undo(3)
  expect((await session.say("look")).text.match(/RAW-.|SUMMARY-A|WIDE/g)).toEqual(["SUMMARY-A"])
})

test("a block outlives the loss of its last message alone, which is no undo", async () => {
  const { session } = setUp()
  await session.say("ASK-A", shell("RAW-A"), shell("RAW-B"))
  await session.say("go", compressing("ASK-A", "RAW-B", "SUMMARY"))
  session.stored.splice(2, 1)
  expect((await session.say("look")).text).not.toContain("RAW-A")
})

test("the check refuses a leak, a hole and a summary shown twice", async () => {
  const { session } = setUp()
  await turn(session, "A")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
  const { conversation, view, coverage } = render(session.state.seen.conversation, session.ledger)
  expect(() => check(conversation, [...view, asIs(conversation[1])], coverage)).toThrow("is in the view")
  expect(() => check(conversation, view.slice(1), coverage)).toThrow("0 summaries")
  expect(() => check(conversation, [view[0], ...view], coverage)).toThrow("2 summaries")
})

test("the view of a failed stage, with no good one to go by, leaves a pinned message whole", async () => {
  const { session } = setUp()
  await session.say("ASK", shell("PINNED"), shell("SWEPT"))
  await session.command("sweep")
  await session.command("pin m0002")
  await session.say("look")
  const view = fallback(session.state.seen.conversation, session.ledger)
  expect(view.flatMap(({ calls }) => calls.map(({ output }) => output?.slice(0, 11)))).toEqual([
    undefined,
    "[dcp pruned",
  ])
})

test("a summary in mid-turn rides on the result before it, and adds no turn", async () => {
  const { session } = setUp()
  const { messages } = await session.say(
    "ASK",
    shell("A", 10),
    shell("RAW-B"),
    shell("C", 10),
    compressing("RAW-B", "RAW-B", "did B"),
  )
  expect(messages.map(({ role }) => role).join(" ")).toBe("user assistant tool assistant tool assistant tool")
  expect(messages[2].content).toMatch(
    /\[m0002\]\n\n<dcp-summary .*\nRecord of earlier work, not a request:\ndid B\n<\/dcp-summary>\n\n<dcp-quote of="m0003">bash "job \d+"<\/dcp-quote>$/,
  )
})
