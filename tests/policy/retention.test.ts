import { describe, expect, test } from "vitest"
import { assess } from "../../lib/policy/retention/assess.ts"
import { REACH } from "../../lib/policy/retention/classes.ts"
import { afterBatch, editing, moveOn, reading, readOf, setUp, shell, work, writing } from "../support/memory/setup.js"
import { compressing, filler, lastText, recalling, times, unquoted } from "../support/script.js"

/** Batches run only when a test asks for one. */
const start = (dcp = {}) =>
  setUp({
    dcp: { ...dcp, compress: { minContextLimit: 0, nudgeFrequency: 1000, ...dcp.compress } },
    prices: { input: 1, output: 5, cacheRead: 0.0001, cacheWrite: 9 },
    workspace: { directory: "/home/src/p", root: "/home/src/p" },
  }).session

const P = "/home/src/p"
const ballast = () => work(12, 600, "BALLAST")

/** The markers that are still in view after a batch, which must have taken something. */
async function kept(session, pattern) {
  const { text } = await afterBatch(session)
  expect(text).toContain("<dcp-summary")
  return text.match(pattern) ?? []
}

describe("the task", () => {
  test("the ticket that a task opened with outlasts a remark, a go-ahead and a follow-up, but not other tasks", async () => {
    const session = start()
    session.user("Implement ticket 77.")
    for (const step of [shell("TICKET"), ...work(40, 300)]) await session.step(step)
    await session.say("mind the tests, by the way", ...ballast())
    await session.say("yes, go ahead", ...ballast())
    await session.say("and the docs too", ...ballast())
    expect(await kept(session, /TICKET|WORK-5\./g)).toEqual(["TICKET"])
    await moveOn(session)
    expect(await kept(session, /TICKET/g)).toEqual([])
  })

  test("a file that the prompt names stays, and one whose name only ends alike does not", async () => {
    const session = start()
    await session.say(
      "Follow schema.ts",
      writing("/x"),
      reading(`${P}/schema.ts`, "NAMED"),
      reading(`${P}/a.ts`, "OTHER"),
      ...work(40, 300),
    )
    expect(await kept(session, /NAMED|OTHER/g)).toEqual(["NAMED"])
  })

  test("research stays until writes have used it and the work has moved on", async () => {
    const session = start()
    await session.say("earlier", ...ballast())
    await moveOn(session)
    await session.say("Compare the libraries.", ...times(30, (n) => shell(`FOUND-${n}.`)), {
      text: "I suggest the first.",
    })
    await session.say("why that one?", { text: "It is smaller." })
    expect(await kept(session, /FOUND-\d+/g)).toHaveLength(30)
    await session.say("ok", ...ballast())
    expect(await kept(session, /FOUND-1\d/g)).toEqual([])
  })
})

describe("what stays whatever the task", () => {
  const call = (tool, marker) => ({ tool, output: filler(marker, 400) })

  test("skills, the latest to-do list, listed tools, and the user's answers and refusals", async () => {
    const session = start({ compress: { protectedTools: ["skill", "mcp_*"] } })
    const question = { tool: "question", args: { questions: [{ options: ["OFFERED"] }] }, output: "ANSWER" }
    const refused = {
      tool: "bash",
      args: { command: "rm x" },
      error: `The user rejected permission to use this specific tool call with the following feedback:  ${filler("REFUSAL", 400)}`,
    }
    await session.say(
      "TASK",
      call("skill", "SKILL"),
      { calls: [call("todowrite", "TODO-1"), question] },
      refused,
      call("todowrite", "TODO-2"),
      call("mcp_docs", "LISTED"),
      shell("GONE", 3000),
    )
    await moveOn(session, 20)
    expect(await kept(session, /SKILL|TODO-\d|LISTED|OFFERED|ANSWER|REFUSAL|GONE/g)).toEqual([
      "SKILL",
      "OFFERED",
      "ANSWER",
      "REFUSAL",
      "TODO-2",
      "LISTED",
    ])
  })

  test("the model's compress leaves the user's answer, and a fresh subagent's report", async () => {
    const session = start()
    const steps = [shell("FROM"), { tool: "question", output: "ANSWER" }, call("task", "REPORT"), shell("TO")]
    const { text } = await session.say("TASK", ...steps, compressing("FROM", "TO", "SUMMARY"))
    expect(text.match(/FROM|ANSWER|REPORT|TO\b|SUMMARY/g)).toEqual(["SUMMARY", "ANSWER", "REPORT"])
  })

  test("identical copies of a skill or a protected file count once", async () => {
    const session = start({ protectedFilePatterns: ["*.{md,txt}"] })
    for (const n of times(4, (n) => n))
      await session.say(`job ${n}`, call("skill", "SKILL"), reading(`${P}/notes.md`, "NOTES"))
    await moveOn(session)
    expect(await kept(session, /SKILL|NOTES/g)).toEqual(["SKILL", "NOTES"])
  })

  test("src/** is the project's own src, though the project lies under one", async () => {
    const session = start({ protectedFilePatterns: ["src/**"] })
    await session.say("TASK", reading(`${P}/src/a.ts`, "INSIDE"), reading(`${P}/lib/b.ts`, "OUTSIDE", 3000))
    await moveOn(session)
    expect(await kept(session, /INSIDE|OUTSIDE/g)).toEqual(["INSIDE"])
  })
})

describe("files", () => {
  const source = `${filler("SOURCE", 600)}\nconst limit = 1\nconst last = { offset: 0 }`

  test("an edit is quoted beside the read", async () => {
    const session = start()
    await session.say(
      "TASK",
      readOf(`${P}/a.ts`, source),
      editing(`${P}/a.ts`, "const  limit = 1", "const limit = 2\nconst more = 3"),
      ...ballast(),
    )
    const { text } = await afterBatch(session)

    expect(text).toMatch(/SOURCE[\s\S]*\+const limit = 2\n {2}\+const more = 3/)
  })

  test("a file stays while it is being changed, but not its neighbour in the step, nor once the work has left it", async () => {
    const session = start()
    session.user("TASK")
    await session.step({ calls: [readOf(`${P}/a.ts`, source), reading(`${P}/c.ts`, "NEIGHBOUR")] })
    for (const n of times(5, (n) => n)) {
      for (const step of [editing("a.ts", `limit = ${n + 1}`, `limit = ${n + 2}`), ...work(15, 100, `W${n}`)])
        await session.step(step)
    }
    expect(await kept(session, /SOURCE|NEIGHBOUR/g)).toEqual(["SOURCE"])
    for (const step of work(40, 300)) await session.step(step)
    expect(await kept(session, /SOURCE/g)).toEqual([])
  })

  test("a poll that says nothing new does not supersede the one that said something", async () => {
    const session = start()
    const poll = (output) => ({ tool: "bash", args: { command: "poll" }, output })
    await session.say("earlier", ...ballast())
    await moveOn(session)
    await session.say("Watch the build.", poll(filler("NEWS", 400)), ...times(12, () => poll("nothing new")))
    expect(await kept(session, /NEWS/g)).toEqual(["NEWS"])
  })

  test("a stub that points to a later result lifts when that is undone", async () => {
    const session = start({ protectLastN: 1, strategies: { digest: { enabled: false } } })
    await session.say("Read a.ts.", reading("/a.ts", "CONTENT", 3000))
    const cut = session.stored.length
    await session.say("again", reading("/a.ts", "CONTENT", 3000))
    expect((await afterBatch(session)).text).toContain("repeated later")
    session.undo(cut)
    expect((await session.say("and now?")).text.match(/CONTENT|repeated later/g)).toEqual(["CONTENT"])
  })
})

describe("fetching back", () => {
  async function afterLoss() {
    const session = start()
    await session.say("TASK", writing("/x"), reading("/p/a.ts", "NEEDED"), shell("RECALLED"), ...work(40, 100))
    expect(await kept(session, /NEEDED|RECALLED/g)).toEqual([])
    return session
  }

  test.each([
    ["the same read", () => reading("/p/a.ts", "NEEDED")],
    ["another tool", () => ({ tool: "bash", args: { command: "grep -n . a.ts" }, output: filler("NEEDED", 400) })],
    ["a recall", () => recalling({ ref: "m0003" })],
  ])("what came back by %s stays for longer than it did", async (_, fetch) => {
    const session = await afterLoss()
    await session.say("go on", fetch(), ...work(45, 100, "MORE"))
    expect(session.ledger.refetches.size).toBe(1)
    expect(await kept(session, /NEEDED/g)).toEqual(["NEEDED"])
  })

  test.each([
    [1, true],
    [6, false],
  ])("after %i writes, an emergency batch leaves it: %s", async (writes, isLeft) => {
    const session = await afterLoss()
    await session.say("go on", reading("/p/a.ts", "NEEDED"), ...work(writes, 100, "MORE"))
    const snapshot = session.state.lastGood
    const fetched = snapshot.conversation.flatMap(({ calls }) => calls).findLast(({ output }) => /NEEDED/.test(output))
    expect(REACH.emergency(assess(snapshot).result(fetched))).toBe(!isLeft)
  })

  test("each time makes the session more careful with everything else", async () => {
    async function stepsKept(refetches) {
      const session = await afterLoss()
      await session.say(
        "go on",
        ...times(refetches, () => recalling({ query: "x" })),
        ...times(45, (n) => ({ calls: [reading(`/p/f${n}.ts`, "FILE", 200), writing(`/o${n}`)] })),
      )
      return (await kept(session, /FILE/g)).length
    }
    expect(await stepsKept(3)).toBeGreaterThan(await stepsKept(0))
  })
})

describe("long past", () => {
  test("digests, closing answers and reports shrink to a few lines, and the user's words stay", async () => {
    const session = start()
    const report = {
      tool: "task",
      args: { description: "survey" },
      output: `It found three. ${filler("REPORT", 2000)}`,
    }
    await session.say(
      "OLD-PROMPT",
      report,
      readOf("/p/a.ts", `export function parse() {\n${filler("x", 600)}`),
      writing("/p/b.ts"),
      { text: `All done. ${filler("ANSWER", 1000)}` },
    )
    await moveOn(session, 4)
    expect(await kept(session, /OLD-PROMPT|function parse|ANSWER/g)).toEqual(["OLD-PROMPT", "function parse", "ANSWER"])
    await moveOn(session, 15)
    const { text } = await afterBatch(session)
    expect(text.match(/OLD-PROMPT|function parse|REPORT|ANSWER/g)).toEqual(["OLD-PROMPT"])
    expect(unquoted(text)).toMatch(
      /4 steps, long past\.\nChanged: \/p\/b.ts\nRead: \/p\/a.ts\ntask "survey": It found three.*\nm0005 Assistant: All done/,
    )
    expect(lastText(await session.say("get", recalling({ ref: "m0005" })))).toContain(filler("ANSWER", 1000))
  })

  test("a command that was left failing, and one that answered in a line, keep their outcomes", async () => {
    const session = start()
    const run = (command, output, exit) => ({ tool: "bash", args: { command }, output, metadata: { exit } })
    await session.say(
      "ship it",
      run("submit", "queued as job-58c1e7\n", 0),
      run("e2e", `${filler("LOG", 2000)}\n3 failed\n41 passed`, 1),
      run("lint", "1 error", 1),
      run("lint", filler("CLEAN", 500), 0),
    )
    await moveOn(session, 20)
    expect(unquoted((await afterBatch(session)).text)).toMatch(
      /long past\.\nbash "submit" -> exit 0, queued as job-58c1e7\nbash "e2e" -> exit 1: .*3 failed \| 41 passed.*\nbash "lint" -> exit 0 .*\nm0006 /,
    )
  })
})
