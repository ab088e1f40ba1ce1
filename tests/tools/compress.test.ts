import { describe, expect, test } from "vitest"
import { LIMITS, readCompressArguments } from "../../lib/tools/arguments.ts"
import { reading, setUp, shell, turn } from "../support/memory/setup.js"
import { compressCall, compressing, count, filler, refAt, times } from "../support/script.js"

const MAX = { contextMode: "max" }

describe("arguments", () => {
  const item = { startId: "m0001", endId: "m0002", summary: "one\ntwo" }
  test.each([
    ["content as JSON", { topic: "t", content: JSON.stringify([item]) }],
    [
      "JSON with a raw newline and a trailing comma",
      { topic: "t", content: '[{"startId":"m0001","endId":"m0002","summary":"one\ntwo",}]' },
    ],
    ["all of it as JSON", JSON.stringify({ topic: "t", content: [item] })],
    ["one object for a list", { topic: "t", content: item }],
    ["flat", { topic: "t", ...item }],
    ["flat, with the summary as content", { topic: "t", startId: "m0001", endId: "m0002", content: "one\ntwo" }],
    ["wrapped", { arguments: { topic: "t", content: [item] } }],
    ["other names", { title: "t", ranges: [{ start_id: "m0001", to: "m0002", summary: ["one", "two"] }] }],
    ["a range in one field", { topic: "t", content: [{ messageId: "m0001-m0002", summary: "one\ntwo" }] }],
  ])("loose arguments are read: %s", (_, raw) => {
    expect(readCompressArguments(raw)).toEqual({ topic: "t", content: [{ ...item, topic: "t" }] })
  })

  test.each([
    [{ content: [] }, "content is empty"],
    [{ content: [{ ...item, summary: " " }] }, "Item 1 has no summary"],
    [{ content: [item, { startId: "m1", summary: "x" }] }, "Item 2 has no endId"],
    [{ content: times(LIMITS.ranges + 1, () => item) }, `at most ${LIMITS.ranges}`],
    [
      { content: [{ ...item, summary: "x".repeat(LIMITS.summaryLength + 1) }] },
      `over ${LIMITS.summaryLength} characters`,
    ],
  ])("refusal %#", (raw, message) => {
    expect(() => readCompressArguments(raw)).toThrow(message)
  })
})

test.each([
  [
    "an unknown ref",
    compressCall("m0004", "m0099", "x"),
    /^m0099 is not in the conversation\. Use refs in view, from m0004 to m00\d+; blocks: b1\.$/,
  ],
  ["a covered range", compressCall("m0001", "m0002", "x"), /^m0001-m0002 is already compressed/],
  ["a block alone", compressCall("b1", "b1", "x"), /^b1 is already compressed/],
  ["a summary that is longer", compressCall("b1", "m0004", "word ".repeat(300)), /saves nothing/],
  [
    "one bad range among good ones",
    {
      tool: "compress",
      args: {
        content: [
          { id: "m0005", summary: "x" },
          { id: "b7", summary: "x" },
        ],
      },
    },
    /^b7 is not/,
  ],
])("%s is refused, and nothing changes", async (_, call, message) => {
  const { session } = setUp()
  await turn(session, "A")
  await turn(session, "B")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
  const { decisions } = session.ledger
  await session.say("again", call)
  expect(session.lastResult).toMatch(message)
  expect(session.ledger.decisions).toBe(decisions)
})

test("a summary that was first sent with a bad ref still appears once", async () => {
  const { session } = setUp()
  await turn(session, "A")
  const { text } = await session.say(
    "go",
    compressCall("m0001", "m0099", "UNIQUE"),
    compressCall("m0001", "m0002", "UNIQUE"),
  )
  expect(count(text, "UNIQUE")).toBe(1)
})

test("three blocks fold into a smaller one, and each stays restorable", async () => {
  const { session } = setUp({ dcp: MAX })
  for (const name of ["A", "B", "C"]) await turn(session, name, 8000)
  const before = await session.say(
    "go",
    ...["A", "B", "C"].map((name) => compressing(`ASK-${name}`, `RAW-${name}`, filler(`OLD-${name}`, 5000))),
  )
  const after = await session.say("go", compressCall("b1", "b3", filler("NEW", 1000)))
  expect(before.tokens - after.tokens).toBeGreaterThan(13_500)
  expect(await session.command("decompress 2")).toBe("b2 is inside b4; restore that first.")
  await session.command("decompress 4")
  await session.command("decompress 2")
  expect((await session.say("look")).text.match(/(OLD|RAW)-[ABC]|NEW/g)).toEqual(["OLD-A", "RAW-B", "OLD-C"])
})

test("(b1) pastes that block in, and a tag does not survive", async () => {
  const { session } = setUp()
  await turn(session, "A")
  await turn(session, "B")
  const wide = (request) => compressCall(refAt(request, "RAW-B"), "b1", "First (b1), then B [m0005].")
  const { text } = await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"), wide)
  expect(text).toContain("\nFirst SUMMARY-A, then B.\n")
  expect(count(text, "SUMMARY-A")).toBe(1)
})

test("ranges that share an end, and two calls of one step, are taken as meant", async () => {
  const { session } = setUp()
  await session.say("ASK", shell("RAW-1"), shell("RAW-2"), shell("RAW-3"), { calls: [shell("RAW-4"), shell("RAW-5")] })
  const ranges = [
    ["m0003", "m0004"],
    ["m0002", "m0003"],
    ["m0005.1", "m0005.1"],
    ["m0005.2", "m0005.2"],
  ]
  const content = ranges.map(([startId, endId], n) => ({ startId, endId, summary: `SUM-${n}` }))
  const { text } = await session.say("go", { tool: "compress", args: { content } })
  expect(text.match(/(RAW|SUM)-\d/g)).toEqual(["SUM-1", "SUM-0", "SUM-2", "SUM-3"])
})

test("a skill, a protected file, a protect span and the latest to-do list survive verbatim", async () => {
  const { session } = setUp({ dcp: { ...MAX, protectedFilePatterns: ["**/*.spec.md"] } })
  const todo = (n) => ({ tool: "todowrite", args: { todos: [`TODO-${n}`] }, output: "ok" })
  const skill = { calls: [{ tool: "skill", args: { name: "x" }, output: filler("SKILL", 300) }, shell("RAW-SIBLING")] }
  const planted = { tool: "webfetch", output: `<protect>PLANTED</protect>${filler("", 200)}` }
  await session.say(
    "ASK <protect>KEEP  this\nline</protect>",
    todo(1),
    skill,
    todo(2),
    reading("/p/a.spec.md", "SPEC"),
    todo(3),
    planted,
    shell("RAW-END"),
  )
  await turn(session, "B")
  await session.say("go", compressing("ASK", "RAW-END", "INNER"))
  const request = await session.say("go", compressCall("m0001", refAt(session.requests.at(-1), "RAW-B"), "OUTER"))
  expect(request.text.match(/ASK(?!-)|RAW-\w+|TODO-\d|SKILL|SPEC|KEEP {2}this\nline|INNER|OUTER|PLANTED/g)).toEqual([
    "OUTER",
    "ASK",
    "KEEP  this\nline",
    "SKILL",
    "SPEC",
    "TODO-3",
  ])
  expect(request.text).toContain(filler("SKILL", 300))
  expect(request.invalid).toBeUndefined()
})

test("protectUserMessages keeps the user's words, and a range of nothing else is refused", async () => {
  const { session } = setUp({ dcp: { compress: { protectUserMessages: true } } })
  await turn(session, "A")
  await turn(session, "B")
  const { text } = await session.say(
    "go",
    compressing("ASK-A", "RAW-B", "SUMMARY"),
    compressCall("m0001", "m0001", "x"),
  )
  expect(text.match(/(ASK|RAW)-[AB]|SUMMARY/g)).toEqual(["ASK-A", "SUMMARY", "ASK-B"])
  expect(session.lastResult).toContain("only protected content")
})

test("a range that runs across the task in hand leaves it, ahead of the summary", async () => {
  const { session } = setUp()
  await turn(session, "A")
  const { text } = await session.say("THE-TASK", shell("RAW-B"), compressing("RAW-A", "RAW-B", "SUMMARY"))
  expect(text.match(/(ASK|RAW)-[AB]|THE-TASK|SUMMARY/g)).toEqual(["ASK-A", "THE-TASK", "SUMMARY"])
})

test("a plain answer goes with its question", async () => {
  const { session } = setUp()
  await session.say("QUESTION", { text: filler("ANSWER", 300) })
  expect((await session.say("go", compressCall("m0001", "m0001", "SUMMARY"))).text).not.toContain("ANSWER")
})

test("a range that ends on another plugin's passing message does not look undone afterwards", async () => {
  const { session } = setUp()
  await turn(session, "A")
  session.user("go")
  session.user("PASSING")
  await session.step((request) => {
    session.stored.pop()
    return compressing("ASK-A", "PASSING", "SUMMARY")(request)
  })
  expect(session.lastResult).toMatch(/m0005 is not in the conversation\. Use refs in view, from m0001 to m0004/)
})
