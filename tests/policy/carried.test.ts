// What the work goes by outlasts every way of replacing history, and never without what overruled it.
import { readFileSync } from "node:fs"
import { describe, expect, test } from "vitest"
import { compacted, handOff, plan, run, start, todos } from "../support/memory/moves.js"
import { afterBatch, editing, moveOn, readOf, shell, work, writing } from "../support/memory/setup.js"
import { compressCall, count, extendsPrefix, filler, times } from "../support/script.js"

const _IN_PROJECT = { workspace: { directory: "/p", root: "/p" } }
const ticket = (marker, tokens = 400) => run("gh issue view 77", `Exports time out\n${filler(marker, tokens)}`)

/** Each replaces the history so far, and gives the text of the next request. */
const WAYS = {
  async "the model's summary"(session) {
    await session.say("continue", run("cat a.log", filler("", 3000)))
    const last = session.ledger.nextRef - 1
    return (await session.say("tidy", compressCall("m0001", `m${last}`, "SUMMARY"))).text
  },
  "a compaction": compacted,
  "a handoff": async (session) => (await (await handOff(session)).say("go")).text,
  async "a handoff and a compaction"(session) {
    const fresh = await handOff(session)
    await fresh.say("go")
    await fresh.compact()
    return (await fresh.say("continue")).text
  },
}

describe.each(Object.entries(WAYS))("after %s", (_, replace) => {
  test("a plan has its edit, and the user's prohibition and their note stand", async () => {
    const { session } = start()
    await session.say("Implement PLAN.md.", readOf("/p/PLAN.md", plan("Drop the old table.")), writing("/p/a.ts"))
    await session.say("never push", editing("/p/PLAN.md", "Drop the old table.", "KEEP the old table."))
    await session.command("note OPEN-THE-TUNNEL first")
    const text = await replace(session)
    expect(text).toMatch(/Drop the old table[\s\S]*KEEP the old table/)
    expect(text.match(/<dcp-user[^>]*>(never push|OPEN-THE-TUNNEL)/g)).toHaveLength(2)
  })

  test("a plan that was called off has its calling off", async () => {
    const { session } = start()
    await session.say("Plan the move.", { text: plan("LAST-PHASE") })
    await session.say("go ahead", writing("/p/a.ts"))
    await session.say("Stop. That plan is CALLED-OFF.")
    expect((await replace(session)).match(/LAST-PHASE|CALLED-OFF/g).sort()).toEqual(["CALLED-OFF", "LAST-PHASE"])
  })

  test("a short answer has the options that it picks, a prompt is without its paste, and a go-ahead is gone", async () => {
    const { session } = start()
    await session.say(
      `Why?\n\`\`\`\n${filler("A PASTED LINE", 900)}\n\`\`\`\nAnd keep the TYPED-RULE in mind.\n${filler("", 900)}`,
    )
    await session.say("How do we store it?", { text: "A) In FILES.\n\nB) In REDIS.\n\nC) In POSTGRES.\n\nWhich?" })
    await session.say("c", writing("/p/a.ts"))
    await session.say("Okay, go ahead!", writing("/p/b.ts"))
    await moveOn(session, 1)
    expect((await replace(session)).match(/PASTED|TYPED-RULE|FILES|REDIS|POSTGRES|Okay/g)).toEqual([
      "TYPED-RULE",
      "POSTGRES",
    ])
  })

  test("deeds have their lines, whatever the program", async () => {
    const { session } = start()
    const deeds = ["helm upgrade shop ./chart --version 1.4.2", "make build deploy", "curl -sX DELETE $API/orders/7"]
    await session.say("Ship it.", ...deeds.map((command) => run(command, "done")))
    const text = await replace(session)
    expect(deeds.filter((deed) => !text.includes(`bash "${deed}" -> exit 0`))).toEqual([])
  })

  test("a pin on one result leaves its neighbour free", async () => {
    const { session } = start()
    await session.say("Look.", writing("/p/a.ts"), { calls: [shell("FREE"), shell("PINNED")] })
    await session.command("pin m0003.2")
    expect((await replace(session)).match(/FREE|PINNED/g)).toEqual(["PINNED"])
  })
})

describe.each(Object.entries(WAYS).slice(1))("after %s, which puts briefs back,", (_, replace) => {
  test.each([
    ["a command", "rules/a.md", (files) => files.set("/p/rules/a.md", plan("NEW-RULE"))],
    ["the user, at its end", "rules/a.md", (files) => files.set("/p/rules/a.md", `${plan("OLD-RULE")}\n- NEW-RULE`)],
  ])("a file that %s has changed is said to have, and nothing is sent from the disk", async (_, path, change) => {
    const { world, session } = start()
    await session.say(
      `Keep to ${path}.`,
      readOf(`/p/${path}`, plan("OLD-RULE")),
      editing(`/p/${path}`, "area 1", "zone 1"),
    )
    expect(await WAYS["a handoff"](session)).not.toContain("may have changed")
    change(world.files)
    const text = await replace(session)
    expect([/rules\/a.md may have changed on disk/.test(text), text.includes("NEW-RULE")]).toEqual([true, false])
  })

  test("a deleted file's text is gone", async () => {
    const { world, session } = start()
    await session.say("Implement PLAN.md.", readOf("/p/PLAN.md", plan("OLD-STEP")), run("rm PLAN.md", ""))
    world.files.set("/p/PLAN.md", null)
    expect(await replace(session)).not.toContain("OLD-STEP")
  })

  test("a ticket's later fetch has taken its place, though it is shorter", async () => {
    const { session } = start()
    await session.say("Implement issue 77.", ticket("OLD-TICKET", 900), writing("/p/a.ts"))
    await session.say("Read it again.", ticket("NEW-TICKET", 60))
    expect((await replace(session)).match(/\w+-TICKET/g)).toEqual(["NEW-TICKET"])
  })

  test.each([
    ["curl -X GET", run("curl -s -X GET https://example.test/issue/77", filler("TICKET", 300))],
    [
      "a tool with merge in its name",
      { tool: "lab_get_merge_request", args: { id: "77" }, output: filler("TICKET", 300) },
    ],
    ["a stack trace", run("tracker view 77", times(60, (n) => `    at TICKET${n} (/srv/a.ts:${n}:7)`).join("\n"))],
  ])("a ticket is one by %s", async (_, fetch) => {
    const { session } = start()
    await session.say("Fix ticket 77.", fetch, writing("/p/a.ts"))
    expect(await replace(session)).toContain("TICKET")
  })

  test("the skill in hand and the open to-dos are back, and finished ones are not", async () => {
    const { session } = start()
    const skill = (name) => ({ tool: "skill", args: { name }, output: `# ${name}\n${filler(`DO-${name}`, 300)}` })
    await session.say("Do the release.", skill("release"), todos({ FINISHED: "pending" }), writing("/p/a.ts"))
    await moveOn(session, 3)
    await session.say("Now the audit.", skill("audit"), todos({ FINISHED: "completed", "STILL-OPEN": "pending" }))
    const text = await replace(session)
    expect(text.match(/DO-\w+|FINISHED|STILL-OPEN/g).sort()).toEqual(["DO-audit", "STILL-OPEN"])
  })

  test("a command that is being followed is back whole", async () => {
    const { session } = start()
    const steps = times(
      40,
      (n) => `${n + 1}. ${n === 20 ? "`ONE_HELPER(1)`" : "Check the item against the ledger, and note it."}`,
    )
    await session.say(steps.join("\n"), writing("/p/a.ts"))
    await session.say("continue", writing("/p/b.ts"))
    expect(await replace(session)).toContain(steps.join("\n"))
  })

  test("to dismiss one result of a step leaves the other", async () => {
    const { session } = start()
    await session.say("Keep to rules.md, and implement issue 77.", {
      calls: [readOf("/p/rules.md", "A-RULE"), ticket("TICKET")],
    })
    await session.command("unpin m0002.1")
    expect((await replace(session)).match(/A-RULE|TICKET/g)).toEqual(["TICKET"])
  })
})

test("when the budget is short, briefs go before the user's words, the oldest first, and each leaves its ref", async () => {
  const { session } = start({ window: 20_000 })
  await session.say("Implement issue 77.", ticket("TICKET", 1500), writing("/p/a.ts"))
  await session.command("pin m0003")
  const after = async (from, to) => {
    for (let n = from; n < to; n++) await session.say(`WORDS-${n}. ${filler("", 150)}`)
    return WAYS["a compaction"](session)
  }
  expect(await after(0, 5)).toMatch(/TICKET[\s\S]*WORDS-0/)
  const short = await after(5, 15)
  expect([short.includes("TICKET"), count(short, "WORDS-")]).toEqual([false, 15])
  expect(short).toContain('Left out: m0002, "Exports time out".')
  const shorter = await after(15, 30)
  expect(shorter).toMatch(
    /^(?![\s\S]*WORDS-0\.)[\s\S]*from="write \/p\/a.ts"[\s\S]*Left out: what the user said, in m0001[\s\S]*WORDS-29/,
  )
})

test("a standing note extends the view, is listed and found, and is gone once withdrawn, after a handoff too", async () => {
  const { session } = start()
  const before = await session.say("Begin.", shell("x"))
  await session.command("note Open the tunnel first")
  const after = await session.say("go on")
  expect([count(after.text, "Open the tunnel"), extendsPrefix(before, after), after.invalid]).toEqual([
    1,
    true,
    undefined,
  ])
  const fresh = await handOff(session)
  for (const one of [session, fresh]) {
    expect(await one.command("note")).toMatch(/standing notes.*\nOpen the tunnel first$/)
    expect(await one.command("find tunnel")).toContain("Open the tunnel first")
    await one.command("note --clear")
    expect((await one.say("next")).text).not.toContain("tunnel")
  }
})

test("after a handoff a pin is still a pin, and a ticket that is fetched again is retired", async () => {
  const { session } = start()
  await session.say("Implement issue 77.", ticket("OLD-TICKET"), writing("/p/a.ts"), shell("PINNED"))
  await session.command("pin m0004")
  const fresh = await handOff(session)
  await fresh.say("Read issue 77 again.", ticket("NEW-TICKET"), ...work(6, 900))
  await moveOn(fresh)
  expect((await afterBatch(fresh)).text.match(/\w+-TICKET|PINNED/g)).toEqual(["PINNED", "NEW-TICKET"])
  expect(await fresh.command("pin")).toBe(`Pinned: ${session.id}/m0004`)
  await fresh.command(`unpin ${session.id}/m0004`)
  expect(await WAYS["a compaction"](fresh)).not.toContain("PINNED")
})

test("a chain of handoffs stops growing", async () => {
  let { session } = start({ window: 64_000 })
  const sizes = []
  for (const round of times(6, (n) => n)) {
    await session.say("Commit it.", {
      calls: times(24, (n) =>
        run(`git commit -m "Move handler ${round}.${n} behind the new interface"`, "[main 1234567] moved"),
      ),
    })
    session = await handOff(session)
    sizes.push((await session.say("go")).tokens)
  }
  expect(sizes[5] - sizes[3]).toBeLessThan(200)
})

test.each([
  ["git merge main", true],
  ["git push", false],
])("a passing check before %s is handed off as in doubt: %s", async (command, isInDoubt) => {
  const { session } = start()
  await session.say("Test it.", run("npm test", "42 passed"), run(command, "ok"))
  expect((await WAYS["a handoff"](session)).includes("42 passed (files may have changed since)")).toBe(isInDoubt)
})

test("the journal holds no copy of what is carried", async () => {
  const { session } = start()
  await session.say("Why does prod.env not load? WORDS", run("cat prod.env", "PASSWORD=SECRET"), writing("/p/a.ts"))
  expect((await WAYS["a compaction"](session)).match(/WORDS|SECRET/g)).toEqual(["WORDS", "SECRET"])
  expect(readFileSync(session.state.journal.path, "utf8")).not.toMatch(/WORDS|SECRET/)
})

test("a file whose line was edited twice, the second time in part, is not said to differ on disk", async () => {
  const { session } = start()
  await session.say(
    "Implement PLAN.md.",
    readOf("/p/PLAN.md", plan("Retry once")),
    editing("/p/PLAN.md", "Retry once", "Retry three times"),
    editing("/p/PLAN.md", "three times", "five times"),
  )
  const text = await compacted(session)
  expect([text.includes("five times"), text.includes("may have changed")]).toEqual([true, false])
})

test.each([
  ["a stub's finding", readOf("/p/a.ts", `export function OLD_NAME() {}\n${filler("", 4000)}`), "pin m0002.2"],
  ["an edit that stays", editing("/p/a.ts", "// to do", "export function OLD_NAME() {}"), "pin m0002"],
])("a line in %s is followed by the edit that replaced it", async (_, first, command) => {
  const { session } = start()
  await session.say("Begin.", { calls: [first, shell("PINNED")] }, ...work(4, 100))
  await session.command(command)
  await moveOn(session, 8)
  await afterBatch(session)
  const rename = editing("/p/a.ts", "export function OLD_NAME() {}", "export function NEW_NAME() {}")
  const from = session.ledger.nextRef
  await session.say("Rename it.", shell("FROM", 2000), rename, shell("TO", 2000))
  await moveOn(session)
  const { text } = await session.say("tidy", compressCall(`m${from}`, `m${from + 3}`, "SUMMARY"))
  expect(text).not.toContain('"newString":"export function NEW_NAME')
  expect(text).toMatch(/OLD_NAME[\s\S]*\+export function NEW_NAME/)
})

test("copies are not decided anew while the host withholds the history that they come from", async () => {
  const { world, session } = start()
  await session.say("Never push.", writing("/p/a.ts"))
  await compacted(session)
  const decided = session.ledger.decisions.copies
  const { history } = world.host
  world.host.history = () => Promise.reject(new Error("locked"))
  world.restart()
  await session.say("go on")
  expect(session.ledger.decisions.copies).toEqual(decided)
  world.host.history = history
  expect((await session.say("go on")).text).toContain("Never push.")
})
