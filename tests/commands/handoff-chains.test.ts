import { expect, test } from "vitest"
import { compacted, draft, draftOf, handOff, plan, run, start, todos } from "../support/memory/moves.js"
import { readOf, shell, writing } from "../support/memory/setup.js"
import { filler, times } from "../support/script.js"

const longPlan = `# Plan\n${times(30, (n) => `${n + 1}. STEP-${n}. Move the handlers of this area behind the new interface, and keep the old exports.`).join("\n")}`

test("a plan that is handed off to be implemented is there whole", async () => {
  const { session } = start()
  await session.say("Plan the move.", { text: longPlan })
  const text = await draft(session, "implement the plan")
  expect(times(30, (n) => `STEP-${n}.`).filter((step) => !text.includes(step))).toEqual([])
})

test("a plan that was handed off to be implemented is in the next handoff", async () => {
  const { session } = start()
  await session.say("Plan the move.", { text: longPlan.split("\n").slice(0, 9).join("\n") })
  const fresh = await handOff(session, "implement the plan")
  await fresh.say("go", writing("/p/a.ts"))
  expect(await draft(fresh)).toContain("STEP-5.")
})

test("a goal that picks an option keeps it in the next handoff", async () => {
  const { session } = start()
  await session.say("How do we store it?", { text: "A) In FILES.\n\nB) In REDIS.\n\nC) In POSTGRES.\n\nWhich?" })
  const fresh = await handOff(session, "do option c")
  await fresh.say("go", writing("/p/a.ts"))
  expect(await draft(fresh)).toContain("POSTGRES")
})

test("a handoff's passing check does not come back after edits with no remark", async () => {
  const { session } = start()
  await session.say("Do it.", writing("/p/a.ts"), run("npm test", "42 passed"))
  const fresh = await handOff(session)
  await fresh.say("go", writing("/p/a.ts", "changed"), run("npm test", "3 failed", 1))
  expect(await compacted(fresh)).toMatch(/42 passed.*\n.*files may have changed since/)
})

test("a pinned passing check says that files have changed since", async () => {
  const { session } = start()
  await session.say("Test it.", run("npm test", "42 passed"))
  await session.command("pin m0002")
  await session.say("Change it.", writing("/p/a.ts"))
  expect(await compacted(session)).toMatch(/42 passed[\s\S]*may have changed/)
})

test("a second handoff keeps the branch and the failing check", async () => {
  const { session } = start()
  await session.say(
    "Do it.",
    run("git checkout -b feat/x", "Switched to a new branch 'feat/x'"),
    writing("/p/a.ts"),
    run("npm test", "1 failed", 1),
  )
  const fresh = await handOff(session)
  await fresh.say("Explain a.ts first.", { text: "It adds." })
  expect((await draft(fresh)).match(/feat\/x|1 failed/g)).toEqual(["feat/x", "1 failed"])
})

test("a prompt that was answered is still marked so in a second handoff", async () => {
  const { session } = start()
  await session.say("Delete the staging bucket.", shell("x"), { text: "Deleted." })
  const fresh = await handOff(session)
  await fresh.say("go")
  const marked = /answered="[^"]*">Delete the staging bucket/
  expect([marked.test(draftOf(fresh)), marked.test(await draft(fresh))]).toEqual([true, true])
})

test.each([
  ["git -C ../lib status", "On branch vendor-main", "feat/x"],
  ["gh pr checkout 12", "Switched to branch 'pr-12'", "pr-12"],
])("the branch is the project's present one after %s", async (command, output, branch) => {
  const { session } = start()
  await session.say("Look.", run("git status", "On branch feat/x"), run(command, output))
  expect(await draft(session)).toContain(`Branch: ${branch}<`)
})

test("a pin on the handoff's message does not hand its finished to-dos and old check on as pins", async () => {
  const { session } = start()
  await session.say("Do it.", todos({ FINISHED: "pending" }), run("npm test", "42 passed"))
  const fresh = await handOff(session)
  await fresh.say("go", writing("/p/a.ts"))
  await fresh.command("pin m0001")
  await fresh.say("Finish.", todos({ FINISHED: "completed" }), run("npm test", "3 failed", 1))
  expect((await draft(fresh)).match(/FINISHED|42 passed/g)).toBeNull()
})

test("a refusal's reason stands beside the call that was refused", async () => {
  const { session } = start()
  await session.say("Ship it.", {
    tool: "bash",
    args: { command: "git push --force" },
    error: "The user rejected permission to use this specific tool call with the following feedback: never do that",
  })
  expect(/title="What the user said">[\s\S]*?<\/dcp-part>/.exec(await draft(session))[0]).toContain("git push --force")
})

test("an image in a pinned prompt leaves a line in the handoff", async () => {
  const { session } = start()
  const image = { type: "file", mime: "image/png", url: "data:image/png;base64,AAAA", filename: "mock.png" }
  session.user("Make it look like this.", image)
  await session.step(writing("/p/a.css"))
  await session.step()
  await session.command("pin m0001")
  expect(await draft(session)).toMatch(/attached="an image[^>]*>Make it look like this/)
})

test("a handoff in mid-turn does not give an earlier turn's answer as that turn's last words", async () => {
  const { session } = start()
  await session.say("Scrape the docs.", writing("/p/docs.md"), { text: "ALL-DONE, in one file." })
  session.user("No, split it into pages.")
  await session.step(writing("/p/docs/1.md"))
  expect(await draft(session)).not.toMatch(/ALL-DONE/)
})

test("a plan that was also pinned is still a brief once it is unpinned, after a handoff as before one", async () => {
  const { session } = start()
  await session.say("Implement PLAN.md.", readOf("/p/PLAN.md", plan("OPEN-STEP")), writing("/p/a.ts"))
  await session.command("pin PLAN.md")
  const fresh = await handOff(session)
  const kept = []
  for (const one of [session, fresh]) {
    await one.say("go", writing("/p/b.ts"))
    await one.command("unpin PLAN.md")
    kept.push((await compacted(one)).includes("OPEN-STEP"))
  }
  expect(kept).toEqual([true, true])
})

test("an MCP tool that was in use without a load is still sent after a handoff", async () => {
  const { session } = start({ frame: 8000, window: 1_000_000, dcp: { contextMode: "max" } })
  session.mcp = times(90, (n) => ({ name: `db_op${n}`, server: "db", tokens: 500 }))
  await session.say("Look.", ...times(4, (n) => shell(`RAW-${n}`, 30_000)))
  expect((await session.say("Query it.", { tool: "db_op1", output: "ok" })).tools).toContain("db_op1")
  const fresh = Object.assign(await handOff(session), { mcp: session.mcp })
  expect((await fresh.say("go")).tools).toContain("db_op1")
})

test("a call that failed before the latest instruction is not handed on as a failure", async () => {
  const { session } = start()
  const failing = (url) => ({ tool: "webfetch", args: { url }, error: "404" })
  await session.say("Find the docs of the queue that we use.", failing("https://example.com/OLD"))
  await session.say("Never mind those. Find the docs of the cache instead.", failing("https://example.com/NEW"))
  expect(/title="Calls that failed[\s\S]*?<\/dcp-part>/.exec(await draft(session))[0].match(/OLD|NEW/g)).toEqual([
    "NEW",
  ])
})

test.each([
  [
    "markup",
    times(600, (n) => `<a href="/p${n}">PAGE</a>`).join("\n"),
    /Left out: ses_1\/m0002, "webfetch.*example.com/,
  ],
  ["prose", filler("PAGE", 4000), /kind="brief"[^>]*>[^<]*PAGE/],
])("a long page of %s that the prompt points at is handed on as a line, or whole", async (_, output, expected) => {
  const { session } = start()
  const url = "https://example.com/badge"
  await session.say(`Add the badge from ${url}.`, { tool: "webfetch", args: { url }, output }, writing("/p/a.ts"))
  expect(await draft(session)).toMatch(expected)
})
