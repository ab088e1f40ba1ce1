import { describe, expect, test } from "vitest"
import { recall } from "../../lib/tools/recall.ts"
import { run } from "../support/memory/moves.js"
import { setUp, shell } from "../support/memory/setup.js"
import { filler, recalling, times } from "../support/script.js"

const DATE = String.raw`\d{4}-\d\d-\d\d \d\d:\d\d`

/** Each hit of the first page, with its heading. */
const hitsIn = (answer: string): string[] => answer.split(/^--- /m).slice(1)

function project(otherSessions = "allow") {
  const { world, session } = setUp({ dcp: { recall: { otherSessions }, summarizer: { enabled: false } } })
  const ask = async (args, from = session) => (await recall(world.runtime, from.state, args)).text
  return { world, session, ask }
}

describe.each([["this session"], ["other sessions"]])("in %s", (where) => {
  function scene() {
    const { world, session, ask } = project()
    const isHere = where === "this session"
    return {
      say: (prompt, ...steps) => (isHere ? session : world.session()).say(prompt, ...steps),
      async find(query: string) {
        if (isHere) await session.compact()
        await session.say("hello")
        return ask({ query, scope: isHere ? undefined : "project" })
      },
    }
  }

  test.each([
    ["a grep", "look", { tool: "grep", args: { pattern: "retry budget" }, output: "No files found" }],
    ["a command that only looks", "look", run('rg "retry budget" src | head', "(no output)")],
    ["a recall", "What was the retry budget?", { text: "The retry budget?", calls: [recalling({ query: "x" })] }],
  ])("%s for the same words, again and again, does not crowd out the answer", async (_, prompt, step) => {
    const { say, find } = scene()
    await say("run it", run("./job", `${filler("log", 5000)}\nthe budget for a retry is ANSWER\n${filler("", 5000)}`))
    for (const _ of times(10, () => 0)) await say(prompt, step)
    expect(hitsIn(await find("retry budget"))[0]).toContain("ANSWER")
  })

  test("what an earlier recall brought back is no second hit", async () => {
    const { say, find } = scene()
    await say("pick one", { text: "The tagline is ANSWER." })
    await say("again", { ...recalling({ query: "tagline" }), output: "The tagline is ANSWER." })
    expect((await find("tagline")).match(/ANSWER/g)).toHaveLength(1)
  })

  test("an old statement comes with the newest on the same subject, and both have their dates", async () => {
    const { say, find } = scene()
    await say("how?", { text: "The staging ssh port is OLD." })
    for (const n of times(12, (n) => n))
      await say("check", run("./check", `${n}: the staging ssh port answers, as ever`))
    await say("harden", { text: `${filler("", 600)}\nOn staging, ssh now listens on port NEW.` })
    await say("and lunch?", { text: "The canteen is by the port." })
    const hits = hitsIn(await find("staging ssh port"))
    const old = hits.findIndex((hit) => hit.includes("OLD"))
    expect(hits[old]).toMatch(new RegExp(`${DATE}\\)\\n`))
    expect(hits[old + 1]).toMatch(new RegExp(`${DATE}\\), newer than the hit above\\n[^]*NEW`))
  })

  test("a newer text that has other words of the query is not said to follow on", async () => {
    const { say, find } = scene()
    await say("one", { text: "The proxy is slow." })
    await say("two", { text: "The timeout is rather long." })
    const found = await find("proxy timeout")
    expect([hitsIn(found).length, found.includes("newer than")]).toEqual([2, false])
  })

  test("an excerpt is taken where the words stand together, and runs on to what qualifies them", async () => {
    const { say, find } = scene()
    const statement = `The cache lifetime is five minutes. ${"That was measured. ".repeat(20)}Except on QUALIFIER.`
    await say(
      "go",
      run("./notes", ["lifetime", filler("", 900), "cache", filler("", 900), statement, filler("", 900)].join("\n")),
    )
    expect(await find("lifetime cache")).toContain(statement)
  })
})

test("no one session takes all the hits", async () => {
  const { world, session, ask } = project()
  await world.session().say("quiet", run("./once", `${filler("", 2000)}\ndeadlock QUIET`))
  await world.session().say("loud", ...times(20, (n) => run(`./job ${n}`, "deadlock, deadlock")))
  await session.say("hello")
  expect(await ask({ query: "deadlock", scope: "project" })).toContain("QUIET")
})

test("a session that only shares a common word gets no turn before the close hits", async () => {
  const { world, session, ask } = project()
  await world.session().say("near", ...times(4, (n) => run(`./job ${n}`, `version ${n} of duckdb`)))
  await world.session().say("far", ...times(3, (n) => run(`./job ${n}`, `version ${n} of helm`)))
  await session.say("hello")
  const hits = hitsIn(await ask({ query: "duckdb version", scope: "project" }))
  expect(hits.map((hit) => /of (duckdb|helm)/.exec(hit)[1]).join(" ")).toMatch(/^(duckdb ){4}helm/)
})

test("after two handoffs a plain search covers the sessions that they came from, and no other", async () => {
  const { world, session, ask } = project("deny")
  const handOff = async (from) => world.sessions.get(/ses_\w+/.exec(await from.command("handoff carry on"))[0])
  await world.session().say("other", run("./x", "the staging tunnel is STRANGER"))
  await session.say("open it", run("./x", `${filler("", 900)}\nthe staging tunnel is on 8765\n${filler("", 900)}`))
  const second = await handOff(session)
  await second.say("go", shell("MORE"))
  const third = await handOff(second)
  expect((await third.say("go")).text).not.toContain("8765")

  for (const found of [await ask({ query: "staging tunnel" }, third), await third.command("find staging tunnel")]) {
    expect(found).toMatch(/^Found in 1 place[\s\S]*8765/)
    expect(await ask({ ref: /\w+\/m\d+/.exec(found)[0] }, third)).toContain("8765")
  }
})

test("a search that finds no answer names the wider one, unless that would be refused", async () => {
  const { session, ask } = project()
  await session.say("go", { tool: "grep", args: { pattern: "zebra" }, output: "No files found" }, run("./x", "okapi"))
  await session.compact()
  await session.say("hello")
  for (const query of ["gnu", "zebra", "okapi gnu"]) expect(await ask({ query })).toContain('scope "project"')
  expect(await ask({ query: "okapi" })).not.toContain("scope")
  expect(await ask({ query: "okapi", scope: "project" })).toContain("With no scope, this session is searched")
  expect(await session.command("find gnu")).toContain("/dcp find --project")

  const denied = project("deny")
  await denied.session.say("hello")
  expect(await denied.ask({ query: "gnu" })).toBe("Nothing that has left the view contains that.")
})
