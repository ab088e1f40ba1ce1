import { expect, test, vi } from "vitest"
import { splitBySession } from "../../lib/conversation/session-refs.ts"
import { searchProject } from "../../lib/session/other-sessions.ts"
import { IDLE } from "../../lib/session/sessions.ts"
import { recall } from "../../lib/tools/recall.ts"
import { readOf, setUp, shell, turn } from "../support/memory/setup.js"
import { filler, times } from "../support/script.js"

/** A session for each output, and one more that searches them. */
async function project(outputs: string[], otherSessions = "allow") {
  const { world, session } = setUp({ dcp: { recall: { otherSessions } } })
  const others = []
  for (const output of outputs) {
    others.push(world.session())
    await others.at(-1).say("run", { tool: "bash", args: { command: "x" }, output })
  }
  await session.say("hello")
  const ask = (args, user?) =>
    recall(world.runtime, session.state, args, {}, user).then(
      ({ text }) => text,
      ({ message }) => message,
    )
  return { world, session, others, ask, find: (query: string) => ask({ query, scope: "project" }) }
}

test.each([
  ["m3, b2", [{ refs: "m3, b2" }]],
  ["Ab3/m0007.2", [{ tag: "Ab3", refs: "m0007.2" }]],
  ["[Ab3/m3-Ab3/m9]", [{ tag: "Ab3", refs: "m3-m9" }]],
  ["Ab3/b1 m4", [{ tag: "Ab3", refs: "b1" }, { refs: " m4" }]],
])("the refs %s are split by session", (list, parts) => expect(splitBySession(list)).toEqual(parts))

test("nothing is listed, read or kept until someone searches, and then only for a while", async () => {
  const { world, session, find, ask } = await project(["NEEDLE"])
  const listing = vi.spyOn(world.host.project, "sessions")
  await turn(session, "A")
  await ask({ query: "NEEDLE" })
  expect([listing.mock.calls.length, world.runtime.texts.bytes]).toEqual([0, 0])

  vi.useFakeTimers({ toFake: ["setTimeout"] })
  try {
    await find("NEEDLE")
    const history = vi.spyOn(world.host, "history")
    expect(await find("needle")).toContain("NEEDLE")
    expect(history.mock.calls.map(([id]) => id)).toEqual([session.id])
    vi.advanceTimersByTime(IDLE.ms)
    expect(world.runtime.texts.bytes).toBe(0)
  } finally {
    vi.useRealTimers()
  }
})

test("a question finds its answer before logs that have its words inside others", async () => {
  const imports = times(300, (n) => `import a${n} from "b" // sandwiches were useful`).join("\n")
  const { find } = await project([imports, "We use port 8443.", imports, filler("unrelated", 500)])
  expect((await find("Which port did we use?")).split("\n").slice(1, 4).join("\n")).toContain("port 8443")
})

test.each([
  ["İİİ ΟΔΟΣ Привет", "привет"],
  ["ΟΔΟΣ", "οδοσ"],
  ["a\0b 限流器 c", "限流"],
  ["cost is $5 (a+b)*", "(a+b)*"],
])("%j is found by %j", async (output, query) => {
  const { find } = await project([`${filler("", 300)}\n${output}`, "other"])
  expect(await find(query)).toContain(output)
})

test("a hit in a read names the file's own line, and a fork's copy of it is no second hit", async () => {
  const { world, find, ask } = await project([])
  const old = world.session()
  await old.say("look", readOf("/a.ts", "one\ntwo NEEDLE", { from: 101 }))
  old.fork()
  const [, ref] = /^Found in 1 place.*\n--- (\S+) .*, line 102 /.exec(await find("NEEDLE"))
  expect(await ask({ ref, lines: "102" })).toMatch(/>102: two NEEDLE<\/dcp-quote>$/)
})

test("a ref that was found before its session gave any still names the same message afterwards", async () => {
  const { others, find, ask } = await project(["NEEDLE"])
  const unseen = others[0].exported()
  const ref = `${unseen.id}/m0002`
  expect(await ask({ ref })).toContain("NEEDLE")
  await unseen.say("more", shell("LATER"))
  expect(await ask({ ref })).toContain("NEEDLE")
  expect(await find("LATER")).toContain(`${unseen.id}/m0005`)
})

test.each([
  [{ ms: -1, bytes: 1e9 }, "the same search again looks further back"],
  [{ ms: 1e9, bytes: 1 }, "too much memory"],
])("a search that is cut short by %j says how far it looked", async (limits, why) => {
  const { world, session, others } = await project(["NEEDLE old", "NEEDLE new"])
  const { hits, shortfall } = await searchProject(world.runtime, session.state, [], "needle", undefined, limits)
  expect(hits.map((read) => read().session.id)).toEqual([others[1].id])
  expect(shortfall).toMatch(/^Only the latest 1 of 2 sessions were searched, back to \d{4}-/)
  expect(shortfall).toContain(why)
})

test("a session that cannot be read is counted, and the others are searched", async () => {
  const { world, others, find } = await project(["NEEDLE a", "NEEDLE b"])
  const { history } = world.host
  world.host.history = (id) => (id === others[0].id ? Promise.reject(new Error("locked")) : history(id))
  expect(await find("NEEDLE")).toMatch(/^Found in 1 place.*1 session could not be read/)
})

test("a yes covers that search and the hits that it showed, and nothing else", async () => {
  const { others, ask } = await project(["NEEDLE"], "ask")
  const user = vi.fn(async () => undefined)
  for (const args of [{ query: "NEEDLE", scope: "project" }, { ref: `${others[0].id}/m0002` }])
    for (const _ of [1, 2]) expect(await ask(args, user)).toContain("NEEDLE")
  expect(user).toHaveBeenCalledTimes(1)
  for (const args of [{ query: "run", scope: "project" }, { ref: `${others[0].id}/m0001` }])
    expect(await ask(args)).toMatch(/^This host cannot ask the user\. .*"recall\.otherSessions" is "ask"/)
})

test("a scope or a ref that does not exist gets an error that names it", async () => {
  const { others, ask } = await project(["NEEDLE"])
  expect(await ask({ query: "x", scope: "global" })).toContain('There is no scope "global"')
  expect(await ask({ ref: "nowhere/m0001" })).toContain('This project has no session "nowhere"')
  expect(await ask({ ref: `${others[0].id}/m0099` })).toMatch(/^In session "ses_\d+": .* no "m0099"/)
})
