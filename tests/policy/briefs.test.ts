import { describe, expect, test } from "vitest"
import { servePanel } from "../../lib/commands/panel.ts"
import { afterBatch, editing, moveOn, reading, readOf, setUp, work, writing } from "../support/memory/setup.js"
import { compressing, count, extendsPrefix, filler, lastText, times } from "../support/script.js"

const start = (compress = {}, more = {}) => setUp({ dcp: { compress: { minContextLimit: 0, ...compress } }, ...more })
const run = (command, output) => ({ tool: "bash", args: { command }, output })
const list = (
  marker,
  item = (n) => `${n + 1}. Phase ${n + 1}: move the handlers of area ${n} behind the new interface.`,
) =>
  times(20, item)
    .with(12, `${item(12)} ${marker}`)
    .join("\n")
const ticket = (number, marker = "BRIEF", tokens = 600) =>
  run(`gh issue view ${number}`, `Exports time out\n${filler(marker, tokens)}`)
const detour = times(5, (n) => run(`ls ${n}`, "nothing"))

/** Long work, and other jobs, until all that is no brief has left the view. */
async function muchLater(session) {
  await session.say("continue", ...work(10, 900))
  await moveOn(session, 16)
  const { text } = await afterBatch(session)
  expect(text).not.toContain("WORK-3.")
  return text
}

describe("a brief", () => {
  test.each([
    ["a ticket after a detour", "Implement issue 77.", [...detour, ticket(77)]],
    ["a ticket with no number", "Please implement the ticket", [run("sh tracker.sh", filler("BRIEF", 600))]],
    [
      "a ticket by its key, from an MCP server",
      "PROJ-12をお願いします",
      [writing("/a.ts"), { tool: "desk_get", args: { key: "PROJ-12" }, output: filler("BRIEF", 600) }],
    ],
    [
      "a page by its URL",
      "Baue das: https://example.test/spec.",
      [{ tool: "webfetch", args: { url: "https://example.test/spec" }, output: filler("BRIEF", 600) }],
    ],
    [
      "a file named with no spaces around it",
      "请参照src/model.ts，改写其他文件。",
      [reading("/p/src/model.ts", "BRIEF")],
    ],
    ["a rules file", "Keep to my usual ways.", [reading("/p/rules/general.md", "BRIEF")]],
    ["a memory", "hi", [{ tool: "desk_load_memory", output: filler("BRIEF", 600) }]],
    [
      "a checklist that the model found",
      "Do the next phase.",
      [
        readOf(
          "/p/steps/03.md",
          list("BRIEF", (n) => `- [ ] item ${n}`),
        ),
      ],
    ],
    ["a plan that the model said", "Plan the move.", [{ text: list("BRIEF") }]],
    ["a plan that it wrote down", "Plan the move.", [writing("/p/PLAN.md", list("BRIEF"))]],
    [
      "a plan that the user approved",
      "Plan the move.",
      [{ tool: "plan_exit", args: { plan: list("BRIEF") }, output: "Approved." }],
    ],
    [
      "a reviewer's findings",
      "Check it.",
      [{ tool: "task", args: { description: "Review the diff" }, output: list("BRIEF") }],
    ],
  ])("is %s", async (_, prompt, steps) => {
    const { session } = start()
    await session.say(prompt, ...steps)
    expect(count(await muchLater(session), "BRIEF")).toBe(1)
  })

  test.each([
    ["library docs", { tool: "webfetch", args: { url: "https://example.test/docs" }, output: filler("RESEARCH", 600) }],
    ["a list of tickets", run("gh issue list", filler("RESEARCH", 600))],
    ["Markdown that nobody named", reading("/p/notes/history.md", "RESEARCH")],
    ["an exploration", { tool: "task", args: { description: "Find the callers" }, output: list("RESEARCH") }],
  ])("is not %s", async (_, step) => {
    const { session } = start()
    await session.say("Make the exports faster.", step)
    expect(await muchLater(session)).not.toContain("RESEARCH")
  })

  test("is named with its reason, and can be dismissed", async () => {
    const { world, session } = start()
    await session.say("Implement issue 77.", ticket(77))
    expect(await session.command("context")).toMatch(
      /Briefs.*\nm0002 +Exports time out\n +\d+: your prompt points at it/,
    )
    expect((await servePanel(world.runtime, session.state, { action: "list" })).briefs).toMatchObject([
      { ref: "m0002", state: "brief" },
    ])
    expect(await session.command("unpin m0002")).toBe('No longer kept as a brief: "Exports time out".')
    expect(await muchLater(session)).not.toContain("BRIEF")
  })
})

describe("the budget", () => {
  async function manyTickets() {
    const { session } = start({ maxContextLimit: 60_000 })
    await session.say("Follow rules.md.", reading("/p/rules.md", "RULES"))
    for (const n of times(20, (n) => n + 100))
      await session.say(`Implement issue ${n}.`, ticket(n, `TICKET-${n}`, 1500), ...work(2, 500))
    return { session, text: await muchLater(session) }
  }

  test("keeps the rules and the newest tickets, and one that left says what it was", async () => {
    const { text } = await manyTickets()
    expect(text.match(/RULES|TICKET-\d+/g)).toEqual(["RULES", ...times(9, (n) => `TICKET-${111 + n}`)])
    expect(text).toMatch(/m\d+\W+bash "gh issue view 102".*"Exports time out"/)
  })

  test("lets one come back at the view's end when a prompt points at it", async () => {
    const { session } = await manyTickets()
    const before = await session.say("Thanks.")
    // With no recall there is no routine batch, which would rewrite the view for its own reasons.
    session.denied = ["dcp_recall"]
    const after = await session.say("Back to issue 102.")
    session.denied = []
    expect(lastText(after)).toMatch(/^Back to issue 102[\s\S]*<dcp-quote[\s\S]*TICKET-102/)
    expect(extendsPrefix(before, after)).toBe(true)
    expect(count(await muchLater(session), "TICKET-102")).toBe(1)
  })
})

describe("briefs and pins", () => {
  async function atWork(...args) {
    const { world, session } = start(...args)
    await session.say(
      "Implement issue 77.",
      run("ls", "FROM"),
      ticket(77),
      reading("/p/api.ts", "PINNED"),
      run("cat a.log", filler("TO", 3000)),
    )
    await session.command("pin api.ts")
    return { world, session }
  }
  const inView = ({ text }) => text.match(/BRIEF|PINNED/g).sort()

  test("outlast compress, as a file that is being changed does, and its result says so", async () => {
    const { session } = await atWork()
    await session.say("go on", reading("/p/b.ts", "CHANGING"), editing("/p/b.ts", "line 1 ", "one "), run("ls", "END"))
    const request = await session.say("tidy", compressing("FROM", "END", "SUMMARY"))
    expect(request.text.match(/FROM|BRIEF|PINNED|CHANGING/g)).toEqual(["BRIEF", "PINNED", "CHANGING"])
    expect(session.lastResult).toMatch(/Still in view: m0003 \(the user's prompt points at it\); m0004 .*being changed/)
  })

  test("outlast the summariser, which is told the user's language", async () => {
    const { world, session } = await atWork({ maxContextLimit: 20_000 })
    for (const n of times(20, (n) => n)) await session.say(`topic ${n}`, { text: filler("PROSE", 1500) })
    expect(inView(session.requests.at(-1))).toEqual(["BRIEF", "PINNED"])
    expect(world.completions[0].prompt).toContain('language that the user writes in, as in: "Implement issue 77."')
  })

  test.each([0, 3, 4])(
    "outlast two compactions that keep %i messages, a restart and a fork, once each",
    async (keep) => {
      const { world, session } = await atWork()
      for (const _ of [1, 2]) {
        await session.compact(keep)
        const before = await session.say("continue")
        world.restart()
        const after = await session.say("continue")
        expect([inView(after), extendsPrefix(before, after)]).toEqual([["BRIEF", "PINNED"], true])
      }
      expect(inView(await session.fork().say("continue"))).toEqual(["BRIEF", "PINNED"])
    },
  )

  test("a file can be pinned after a compaction took it, and goes again once unpinned", async () => {
    const { session } = start()
    await session.say("Look around.", reading("/p/api.ts", "PINNED", 3000))
    await session.compact()
    await session.say("continue")
    expect(await session.command("pin api.ts")).toContain("is back in view")
    expect(count(await muchLater(session), "PINNED")).toBe(1)
    await session.command("unpin api.ts")
    expect(await muchLater(session)).toMatch(/^(?![\s\S]*PINNED)/)
  })

  test("what the model compressed or the user swept does not come back after a compaction", async () => {
    const { session } = start()
    await session.say(
      "Look at a.ts and issue 77.",
      reading("/p/a.ts", "COMPRESSED"),
      compressing("COMPRESSED", "COMPRESSED", "SUMMARY"),
      ticket(77, "SWEPT"),
    )
    await session.command("sweep")
    await session.compact()
    expect((await session.say("continue")).text).not.toMatch(/COMPRESSED|SWEPT/)
  })

  test.each([false, true])(
    "a pinned file stays through many edits in a small window (compacted first: %s)",
    async (isCompacted) => {
      const { world, session } = setUp({ window: 32_000 })
      const version = (n) => `${filler("", 300)}\nVERSION ${n}`
      await session.say("Work on it.", readOf("/p/app.ts", `${filler("PINNED", 2500)}\n${version(0)}`))
      await session.command("pin app.ts")
      if (isCompacted) await session.compact()
      for (const n of times(70, (n) => n))
        await session.say(`Tweak ${n}.`, editing("/p/app.ts", version(n), version(n + 1)))
      expect(
        session.requests.slice(2).filter(({ text, tokens }) => !text.includes("PINNED") || tokens > 28_000),
      ).toEqual([])
      expect(world.notices.filter(({ level }) => level === "warning")).toEqual([])
    },
  )

  test("a pin gives way after protected files, and the user is told", async () => {
    const { world, session } = setUp({ window: 32_000, dcp: { protectedFilePatterns: ["spec/**"] } })
    await session.command("pin big/**")
    await session.say(
      "Read.",
      reading("/p/big/0.ts", "BIG-0.", 4000),
      ...times(8, (n) => reading(`/p/spec/${n}.ts`, "SPEC", 4000)),
    )
    expect(session.requests.at(-1).text).toContain("BIG-0.")
    await session.say("More.", ...times(8, (n) => reading(`/p/big/${n + 1}.ts`, `BIG-${n + 1}.`, 4000)))
    expect(Math.max(...session.requests.map(({ tokens }) => tokens))).toBeLessThan(28_000)
    expect(world.notices.map(({ text }) => text).join()).toContain("no longer pinned: big/**")
    expect(await session.command("pin")).toContain("Nothing is pinned")
  })
})

test("the error of a command that failed to fetch the ticket is no brief", async () => {
  const { session } = start()
  const error =
    "none of the git remotes of this repository point to a known host, so you have to log in first. ".repeat(3)
  await session.say("Implement issue 77.", { ...run("gh issue view 77", error), metadata: { exit: 1 } })
  expect(await session.command("context")).not.toContain("Briefs")
  await session.say("Try again.", { ...ticket(77), metadata: { exit: 1 } })
  expect(await session.command("context")).toContain("Briefs")
})

test("a build's output is not taken for the ticket, however early it comes", async () => {
  const { session } = start()
  await session.say("Please carry on.", run("cargo clean; cargo build", filler("", 600)))
  expect(await session.command("context")).not.toContain("Briefs")
})

describe("a brief whose work is committed", () => {
  const commit = run('git commit -m "Ship it"', "[main 3f2a1c9] Ship it")
  const boxes = (mark) =>
    list(
      "BRIEF",
      (n) => `- [${mark}] Move the handlers of area ${n} behind the new interface. ${"And so on. ".repeat(16)}`,
    )
  const plan = readOf("/p/PLAN.md", boxes(" "))

  test.each([
    ["leaves once the prompts have moved on", [ticket(77), writing("/p/a.ts"), commit], 0],
    ["stays if the commit failed", [ticket(77), writing("/p/a.ts"), { ...commit, metadata: { exit: 1 } }], 1],
    ["stays while it has boxes to tick", [plan, writing("/p/a.ts"), commit], 1],
    ["leaves once those are ticked", [plan, editing("/p/PLAN.md", boxes(" "), boxes("x")), commit], 0],
  ])("%s", async (_, steps, copies) => {
    const { session } = start()
    await session.say("Implement issue 77, by PLAN.md.", ...steps)
    expect(count(await muchLater(session), "BRIEF")).toBe(copies)
  })
})

test.each([
  ["stays while prompts name its steps", (n) => `Now go on with phase ${n + 2} of that.`, 1],
  ["leaves after many other prompts", (n) => `Please tidy up the ${"very ".repeat(n)}old logging module.`, 0],
])("a plan that was only said %s", async (_, prompt, copies) => {
  const { session } = start()
  await session.say("Plan the move.", { text: list("BRIEF") })
  for (const n of times(12, (n) => n)) await session.say(prompt(n), ...work(1, 900, `JOB${n}`))
  expect(count((await afterBatch(session)).text, "BRIEF")).toBe(copies)
})
