import { mkdirSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { beforeEach, describe, expect, test } from "vitest"
import { refIn } from "../../lib/conversation/session-refs.ts"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import { answerPrompt } from "../support/real/permissions.js"
import {
  dcp,
  eventually,
  journalEntries,
  journalOf,
  NO_ROUTINE,
  printing,
  sharedHost,
  turn,
} from "../support/real/stage.js"
import { compressing, gate, lastText, recalling } from "../support/script.js"

const TODAY = new Date().getFullYear()

describe.each(HOSTS)("other sessions on $name", ({ start, version }) => {
  // Even a rule that allows everything must not answer for the user. opencode 2's rig has one already.
  const host = sharedHost(start, { config: version === 1 ? { permission: { "*": "allow" } } : {} })
  const setting = (otherSessions) =>
    writeFiles(host.configDir, { "dcp.jsonc": { ...NO_ROUTINE, recall: { otherSessions } } })
  beforeEach(() => setting("allow"))

  const searching = (query) => recalling({ query, scope: "project" })
  const result = async (session, call) => lastText(await session.say("look", call))
  const firstRef = (text) => /^(?:--- )?(\w+\/m[\d.]+)/m.exec(text)?.[1]

  async function sessionWith(name) {
    const session = await host.session()
    await turn(host, session, name)
    return session
  }

  async function created(fields, directory = host.project) {
    const model = { providerID: "mock", id: host.modelID }
    const { data } = await (version === 1
      ? host.api("POST", `/session?directory=${encodeURIComponent(directory)}`, { title: "rig", ...fields })
      : host.api("POST", "/api/session", { title: "rig", model, location: { directory }, ...fields }))
    return host.session((data.data ?? data).id)
  }

  test("a hit says where and when it is from, and its ref opens, though it was pruned and compacted", async () => {
    const old = await created({ title: "Set up the server" })
    await turn(host, old, "PORT")
    await old.say("tidy", compressing("ASK-PORT", "RAW-PORT", "gone"))
    await old.compact()
    // opencode 1 has us bring the sidebar up to date just afterwards, which is the old session's own last entry.
    if (version === 1) await eventually(() => expect(journalEntries(host, old).at(-1).checkpoint).toBeDefined())
    const journal = readFileSync(journalOf(host, old), "utf8")

    const session = await host.session()
    expect(await result(session, recalling({ query: "RAW-PORT" }))).toContain("Nothing")
    const hits = await result(session, searching("raw-port"))
    expect(hits).toMatch(
      new RegExp(`, line \\d+ \\(session "Set up the server", ${TODAY}-\\d\\d-\\d\\d \\d\\d:\\d\\d\\)`),
    )
    const [ref, lines] = [firstRef(hits), /line (\d+)/.exec(hits)[1]]
    expect(ref).toBe(refIn(old.id, "m0002"))
    expect(await result(session, recalling({ ref, lines }))).toMatch(
      /^From session "Set up the server", .*\n.*\n<dcp-quote from="a tool">RAW-PORT<\/dcp-quote>\n/,
    )
    expect(readFileSync(journalOf(host, old), "utf8")).toBe(journal)
  })

  test("with no scope it finds its own subagent's work without asking, and no other session's", async () => {
    setting("deny")
    await sessionWith("SHARED-ELSEWHERE")
    const steps = [printing(host, "RAW-SHARED-BELOW"), { text: "report" }]
    host.provider.side = () => steps.shift()
    const session = await host.session()
    const args = { description: "dig", prompt: "dig", [version === 1 ? "subagent_type" : "agent"]: "general" }
    await session.say("delegate", { tool: host.subagentTool, args })
    const hits = await result(session, recalling({ query: "RAW-SHARED" }))
    expect(hits).toMatch(/^Found in 1 place[\s\S]*subagent session "dig[\s\S]*RAW-SHARED-BELOW/)
    expect(await result(session, recalling({ ref: firstRef(hits) }))).toContain("RAW-SHARED-BELOW")

    setting("allow")
    expect(await result(await host.session(), searching("RAW-SHARED"))).toMatch(/^Found in 2 places/)
  })

  test("by default the host asks: a yes covers the search and its hits, and a no lets nothing through", async () => {
    setting(undefined)
    const old = await sessionWith("ASKED")
    const session = await host.session()
    const allowed = result(session, searching("RAW-ASKED"))
    expect(await answerPrompt(host, session, "once")).toMatch(/dcp_other_sessions.*Search this project's.*RAW-ASKED/)
    expect(await result(session, recalling({ ref: firstRef(await allowed) }))).toContain("RAW-ASKED")

    const refused = session.say("more", recalling({ ref: refIn(old.id, "m0003") }))
    await answerPrompt(host, session, "reject")
    await refused
    const { text } = await session.say("go on")
    expect(text).toContain("recall.otherSessions")
    expect(text).not.toContain("SAID-ASKED")
  })

  test("deny refuses a search and a ref, by the setting's name", async () => {
    const old = await sessionWith("DENIED")
    setting("deny")
    const session = await host.session()
    for (const call of [searching("DENIED"), recalling({ ref: refIn(old.id, "m0002") })])
      expect(await result(session, call)).toMatch(/recall\.otherSessions\W+to\W+deny/)
    expect(session.sent().at(-1).text).not.toContain("RAW-DENIED")
  })

  test.runIf(version === 1)("where a session's own rule keeps the host from asking, it is refused", async () => {
    setting("ask")
    const session = await created({ permission: [{ permission: "*", pattern: "*", action: "allow" }] })
    expect(await result(session, searching("RAW"))).toMatch(/cannot ask the user.*"recall\.otherSessions" is "ask"/)
  })

  test("another project's session is neither found nor opened", async () => {
    const elsewhere = join(host.home, "elsewhere")
    mkdirSync(elsewhere)
    const foreign = await created({}, elsewhere)
    expect((await foreign.say("FOREIGN-WORDS")).text).toContain("FOREIGN-WORDS")
    const session = await host.session()
    expect(await result(session, searching("FOREIGN-WORDS"))).toContain("not found")
    expect(await result(session, recalling({ ref: `${foreign.id}/m0001` }))).toContain("This project has no session")
  })

  test("a search sees what a session has added since the last, and nothing of a deleted one", async () => {
    const old = await sessionWith("DOOMED")
    const session = await host.session()
    const ref = firstRef(await result(session, searching("RAW-DOOMED")))
    await old.say("more", { text: "SAID-LATER" })
    expect(await result(session, searching("SAID-LATER"))).toContain(refIn(old.id, "m0005"))

    await old.remove()
    expect(await result(session, searching("RAW-DOOMED"))).toContain("not found")
    expect(await result(session, recalling({ ref }))).toContain("It may have been deleted")
    const files = () =>
      readdirSync(join(host.dataDir, "dcp"), { recursive: true, withFileTypes: true }).filter((one) => one.isFile())
    await eventually(() => {
      for (const { parentPath, name } of files())
        expect(readFileSync(join(parentPath, name), "utf8")).not.toMatch(/RAW-DOOMED|SAID-LATER/)
    })
  })

  test("the user finds, reads and attaches with no model call, but not while a turn runs", async () => {
    setting("deny")
    await sessionWith("WANTED")
    const session = await sessionWith("HERE")
    const found = await dcp(host, session, "find --project RAW-WANTED")
    expect(found).toMatch(/session "rig", .*\n {2}RAW-WANTED/)
    const ref = firstRef(found)
    expect(await dcp(host, session, `show ${ref}`)).toMatch(/^From session "rig"[\s\S]*RAW-WANTED/)
    expect(await dcp(host, session, "attach m0001")).toContain("Give one ref of another session")
    const held = gate({ text: "done" })
    const running = session.say("unattached", held.step)
    expect((await held.reached).text).not.toContain("RAW-WANTED")
    const path = version === 1 ? `/session/${session.id}/command` : `/api/session/${session.id}/command`
    await host.api("POST", path, { command: "dcp", name: "dcp", arguments: `attach ${ref}`, text: `attach ${ref}` })
    held.release()
    expect((await running).text).not.toContain("RAW-WANTED")

    const requests = session.sent().length
    expect(await dcp(host, session, `attach ${ref}`)).toContain(`Attached ${ref}`)
    expect(session.sent()).toHaveLength(requests)
    const { text } = await session.say("use it")
    expect(text).toMatch(/Attached by the user from session "rig", [\s\S]*RAW-WANTED[\s\S]*use it/)
    expect(text.match(/RAW-WANTED/g)).toHaveLength(1)
  })
})
