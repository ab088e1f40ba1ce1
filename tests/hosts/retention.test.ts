// What the model is working from stays in view. The model here has no cache, so nothing delays a batch.
import { describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import {
  eventually,
  moveOn,
  NO_CACHE,
  printing,
  reading,
  review,
  running,
  sharedHost,
  work,
} from "../support/real/stage.js"
import { count, filler, times, unquoted } from "../support/script.js"

const SKILL = `---\nname: house\ndescription: House style\n---\n${filler("SKILL-TEXT", 2000)}`

const denyAllBut = (action) => [
  { action: "*", resource: "*", effect: "deny" },
  { action, resource: "*", effect: "allow" },
]
const REVIEWER = {
  1: { agent: { reviewer: { mode: "primary", permission: { "*": "deny", bash: "allow" } } } },
  2: { agents: { reviewer: { mode: "primary", permissions: denyAllBut("shell") } } },
}

describe.each(HOSTS)("retention on $name", ({ start, version }) => {
  const host = sharedHost(start, {
    models: { m: { cost: NO_CACHE, alternates: true } },
    config: REVIEWER[version],
    userFiles: { "skills/house/SKILL.md": SKILL },
  })

  test("a review that needs 15 files in view reads each once", async () => {
    const fetch = (path) => reading(host, path)
    expect(await review(host, await host.session(), { length: 15, tokens: 3000, fetch })).toBe(16)
  })

  test("a review that needs 20 shell results in view runs each once", async () => {
    const fetch = (path) => running(host, `awk NF ${path}`)
    expect(await review(host, await host.session(), { length: 20, tokens: 1400, fetch })).toBe(21)
  })

  test("the ticket that a task began with outlasts the work done on it", async () => {
    writeFiles(host.project, { "tracker.sh": `cat <<'END'\n${filler("TICKET", 1200)}\nEND` })
    const session = await host.session()
    const { text } = await session.say("Implement ticket 77.", running(host, "sh tracker.sh 77"), ...work(host, 16))
    expect(text.match(/TICKET|WORK-[12]\./g)).toEqual(["TICKET"])
  })

  test("a file that ends like the read tool's footer is not superseded by a read of five lines", async () => {
    const whole = reading(host, "pager.ts", `${filler("PAGER", 3000)}\nexport const first = { offset: 0 }\n`)
    const part = reading(host, "pager.ts", undefined, { offset: 1, limit: 5 })
    const { text } = await (await host.session()).say("Fix pager.ts.", whole, part, ...work(host, 14))
    expect(text.match(/PAGER|WORK-1\./g)).toEqual(["PAGER"])
  })

  test("a digest says how a run failed and quotes a short result, also once they are long past", async () => {
    writeFiles(host.project, {
      "e2e.sh": "seq 1 2000; echo '  3 failed'; echo '    checkout.spec.ts:14'; echo '  41 passed (9s)'; exit 1",
      "submit.sh": "echo queued as job-58c1e7",
    })
    const session = await host.session()
    await session.say("ship it", running(host, "sh submit.sh"), running(host, "sh e2e.sh"))
    const found = /"sh submit.sh" -> exit 0[,:]?\s+queued as job-58c1e7\s.*"sh e2e.sh" -> exit 1[^<]*3 failed/
    const plain = ({ text }) => unquoted(text.slice(text.indexOf("ship it")))
    expect(plain(await moveOn(host, session))).toMatch(found)
    let last = await session.say("another job", ...work(host, 1, 6000))
    for (let n = 0; n < 12 && !last.text.includes("long past"); n++)
      last = await session.say(`job ${n}`, ...work(host, 1, 6000))
    expect(plain(last)).toMatch(new RegExp(`long past\\.\\n.*${found.source}`))
  })

  test("a skill that was loaded four times is sent once", async () => {
    const session = await host.session()
    const load = { tool: "skill", args: version === 1 ? { name: "house" } : { id: "house" } }
    for (const n of times(4, (n) => n)) await session.say(`job ${n}`, load)
    expect(count(session.sent()[3].text, "SKILL-TEXT")).toBe(2)
    expect(count((await moveOn(host, session)).text, "SKILL-TEXT")).toBe(1)
  })

  test("an agent that may not recall is not pruned", async () => {
    const session = await host.session()
    await session.use({ agent: "reviewer" })
    for (const n of times(8, (n) => n)) await session.say(`review part ${n}`, printing(host, `PART-${n}.`, 8000))
    const { text, tools } = session.sent().at(-1)
    expect(tools).not.toContain("dcp_recall")
    expect(text.match(/PART-\d/g)).toHaveLength(8)
  })

  // opencode 2 has no to-do tool by default.
  test.runIf(version === 1)("the user's answer stays, though the step beside it is outdated", async () => {
    const choice = "Leave the legacy_id column alone until the finance export has moved off it, and then ask me again"
    const todo = (status) => ({
      tool: "todowrite",
      args: { todos: [{ content: "migrate", status, priority: "high" }] },
    })
    const options = ["Yes", "No"].map((label) => ({ label, description: label }))
    const question = { tool: "question", args: { questions: [{ header: "Schema", question: "Drop it?", options }] } }
    const session = await host.session()
    const asking = session.say("migrate", { calls: [todo("in_progress"), question] }, todo("completed"))
    const id = await eventually(async () => (await host.api("GET", "/question")).data[0].id)
    await host.api("POST", `/question/${id}/reply`, { answers: [[choice]] })
    await asking
    expect((await moveOn(host, session)).text).toContain(choice)
  })
})
