import { spawn } from "node:child_process"
import { readFileSync } from "node:fs"
import { text as readAll } from "node:stream/consumers"
import { describe, expect, test } from "vitest"
import { refIn } from "../../lib/conversation/session-refs.ts"
import { HOSTS } from "../support/real/index.js"
import {
  dcp,
  eventually,
  isSummarizer,
  journalOf,
  NO_ROUTINE,
  printing,
  reading,
  running,
  sharedHost,
  sideRequests,
  turn,
  writing,
} from "../support/real/stage.js"
import { count, lastText, recalling } from "../support/script.js"
import { attach, installUI } from "../tui/terminal.ts"

const SPEC = "# Spec\nThe limit is 30 requests a minute, and SPEC-WORDS must hold for every client."

describe.each(HOSTS)("a handoff on $name", ({ start, version }) => {
  // Refs that open under "deny" are surely not asked for.
  const host = sharedHost(start, { dcp: { ...NO_ROUTINE, recall: { otherSessions: "deny" } }, models: { other: {} } })
  const idIn = (report) => /ses_\w+/.exec(report)[0]
  const summaryIs = (reply) => Object.assign(host.provider, { side: () => reply })

  test("over HTTP it names a session that can carry on, starts no turn, and leaves the old one as it was", async () => {
    const old = await host.session()
    await old.use({ model: "other" })
    await old.say(
      "Implement docs/spec.md",
      reading(host, "docs/spec.md", SPEC),
      printing(host, "RAW-BULK", 6000),
      running(host, `sh -c 'echo started job-58c1e$((3+4))'`),
      writing(host, "src/limit.ts"),
    )
    const before = [await old.messages(), readFileSync(journalOf(host, old), "utf8").match(/"type":"(?!refs)/g)]
    const since = host.provider.requests.length
    summaryIs({ text: "## Decisions\nA token bucket, as m0003 showed that a window drifts." })

    const report = await dcp(host, old, "handoff finish the limiter")
    const [, small, large] = /([\d.]+)K in place of ([\d.]+)K/.exec(report).map(Number)
    expect(small).toBeLessThan(large - 4)
    expect(host.provider.requests.slice(since).map(isSummarizer)).toEqual([true])
    expect(sideRequests(host, since)[0].text).toContain("Its goal: finish the limiter")
    expect([await old.messages(), readFileSync(journalOf(host, old), "utf8").match(/"type":"(?!refs)/g)]).toEqual(
      before,
    )

    await host.restart()
    const fresh = await host.session(idIn(report))
    const { data } = await host.api("GET", `${version === 1 ? "" : "/api"}/session/${fresh.id}`)
    expect(data.data ?? data).toMatchObject({ title: "Handoff: finish the limiter", model: { id: "other" } })
    const { text, tokens } = await fresh.say("go")
    const ref = refIn(old.id, "m0003")
    for (const part of ["Goal: finish the limiter", "SPEC-WORDS", "job-58c1e7", ": src/limit.ts<", `as ${ref} showed`])
      expect(count(text, part), part).toBe(1)
    expect(text).not.toContain("RAW-BULK")
    expect(Math.abs(tokens / 1000 - small)).toBeLessThan(1)
    expect(lastText(await fresh.say("check", recalling({ ref })))).toMatch(/^From session "rig"[\s\S]*RAW-BULK/m)
  })

  test("if the summariser fails, the rest serves; with no goal or no history, it is refused", async () => {
    const old = await host.session()
    expect(await dcp(host, old, "handoff go on")).toContain("nothing to hand off")
    await turn(host, old, "A")
    expect(await dcp(host, old, "handoff")).toContain("Say what the new session is to do")
    summaryIs({ status: 400 })
    const report = await dcp(host, old, "handoff go on")
    expect(report).toContain("No model wrote a summary")
    expect((await (await host.session(idIn(report))).say("go")).text).toMatch(/SAID-A[\s\S]*ASK-A/)
  })

  test.runIf(version === 1)("opencode run prints the new session's id", async () => {
    const old = await host.session()
    await turn(host, old, "A")
    const args = ["run", "--attach", host.url, "--session", old.id, "--command", "dcp", "handoff go on"]
    const { stdout } = spawn(host.binary, args, {
      cwd: host.project,
      env: host.env,
      stdio: ["ignore", "pipe", "ignore"],
    })
    expect(await readAll(stdout)).toMatch(/The new session is ses_\w+/)
  })

  test.runIf(version === 2)("the RPC returns the new session's id, and stores no answer", async () => {
    const old = await host.session()
    await turn(host, old, "A")
    const call = async (goal) =>
      (await host.api("POST", "/api/rpc/opencode-dcp/handoff", { input: { sessionID: old.id, goal } })).data.output
    expect((await call(7)).error).toContain("Say what the new session is to do")
    const fresh = await host.session((await call("go on")).sessionID)
    expect((await fresh.say("go")).text).toContain("Goal: go on")
    expect((await host.api("GET", `/api/session/${old.id}/inbox`)).data.data).toEqual([])
  })

  test("in the terminal, the panel attaches another session's hit, and a handoff opens as a draft", async () => {
    installUI(host)
    await turn(host, await host.session(), "FARAWAY")
    const old = await host.session()
    await turn(host, old, "NEAR")
    const terminal = attach(host, old.id)
    await terminal.shows("Nothing pruned yet")
    terminal.type("/dcp-panel")
    await terminal.shows("DCP: browse what was pruned")
    terminal.press("Enter")
    await terminal.shows("Nothing has been pruned yet")
    terminal.press("/")
    await terminal.shows("Search the whole session")
    await terminal.enter("raw-faraway")
    await terminal.shows("That is nowhere in this session")
    terminal.press("o")
    await terminal.shows(/search of other sessions[\s\S]*› \w+\/m0002 RAW-FARAWAY[\s\S]*session "rig"/)
    terminal.press("a")
    await terminal.shows(/Attached \w+\/m0002/)
    expect((await old.say("use it")).text).toContain("RAW-FARAWAY")

    const requests = host.provider.requests.length
    const fresh = await host.session(await handOffFromTerminal(old))
    await terminal.shows(/K in place of [\d.]+K/)
    await terminal.shows("Goal: /carry on")
    const stored = async () =>
      version === 1 ? fresh.messages() : (await host.api("GET", `/api/session/${fresh.id}/inbox`)).data.data
    await eventually(async () => expect(await stored()).toEqual([]))
    expect(host.provider.requests.slice(requests).map(isSummarizer)).toEqual([true])

    terminal.type("EDITED ")
    await terminal.shows("EDITED Goal")
    terminal.press("Enter")
    await eventually(() => expect(fresh.sent()).toHaveLength(1))
    const [{ text }] = fresh.sent()
    expect(text).toMatch(/EDITED Goal: \/carry on[\s\S]*ASK-NEAR[\s\S]*<\/dcp-handoff>/)
    expect(count(text, "<dcp-handoff>")).toBe(1)
  })

  /** A terminal that has the session on screen gets the answer, so the new session is found by its title. */
  async function handOffFromTerminal(session) {
    await session.command("dcp", "handoff /carry on")
    const { data } = await host.api("GET", version === 1 ? "/session" : "/api/session")
    return (data.data ?? data).find(({ title }) => title === "Handoff: /carry on").id
  }
})
