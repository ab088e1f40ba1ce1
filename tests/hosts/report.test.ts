// The report on sessions that each real host has stored: from the command line, from exports, and as /dcp report.
import { execFile, execFileSync } from "node:child_process"
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"
import { beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { paste, readmeReport } from "../report/run.ts"
import { writeFiles } from "../support/real/home.js"
import { HOSTS } from "../support/real/index.js"
import type { openSession } from "../support/real/session.js"
import { dcp, sharedHost, turn, work } from "../support/real/stage.js"
import { gate } from "../support/script.js"

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url))
const PRICES = { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 }

type Session = Awaited<ReturnType<typeof openSession>>

describe.each(HOSTS)("the report on $name", ({ start, version }) => {
  const host = sharedHost(start, { models: { m: { cost: PRICES } } })
  let compacted: Session
  let short: Session

  beforeAll(async () => {
    symlinkSync(host.binary, join(host.binDir, "opencode"))
    compacted = await host.session()
    for (const name of ["A", "B"]) await turn(host, compacted, name, 3000)
    await compacted.compact()
    await turn(host, compacted, "C")
    short = await host.session()
    await turn(host, short, "D", 3000)
  })

  /** As a user runs it: in their project, with their own opencode on the PATH. */
  async function npmReport(args: string[], cwd = host.project) {
    const env = { ...host.env, npm_config_update_notifier: "false" }
    const command = ["--prefix", CHECKOUT, "run", "--silent", "report", "--", "--json", ...args]
    return JSON.parse((await promisify(execFile)("npm", command, { cwd, env })).stdout)
  }

  const slashReport = async (session, args: string) => JSON.parse(await dcp(host, session, `report --json ${args}`))
  const find = (report, { id }) => report.sessions.find((session) => session.id === id)

  function ourFiles(): Record<string, string> {
    const root = join(host.dataDir, "dcp")
    const paths = readdirSync(root, { recursive: true }).map((name) => join(root, name))
    return Object.fromEntries(
      paths.filter((path) => statSync(path).isFile()).map((path) => [path, readFileSync(path, "utf8")]),
    )
  }

  test("with no argument it replays this project's sessions at the model's prices, and changes nothing", async () => {
    const state = async () => [
      await compacted.messages(),
      await short.messages(),
      ourFiles(),
      host.provider.requests.length,
    ]
    const before = await state()
    const report = await npmReport([])
    expect(await state()).toEqual(before)

    expect(report).toMatchObject({ skipped: [], warnings: [], total: { sessions: 2, steps: 8 } })
    expect(find(report, compacted)).toMatchObject({
      steps: 6,
      without: { requests: 7 },
      partial: false,
      ranWithPlugin: true,
    })
    const { without, context, models } = find(report, short)
    expect(models).toMatchObject([{ name: "mock/m", priced: true }])
    const [first, second] = short.sent().map(({ tokens }) => tokens)
    expect(context.without[0] / first).toBeCloseTo(1, 1)
    expect(context.without[1] / second).toBeCloseTo(1, 1)
    // This provider reports no cache.
    const billed = (first + second) * PRICES.input
    expect((without.inputUsd * 1e6) / billed).toBeCloseTo(1, 1)
    expect(without.outputUsd * 1e6).toBeCloseTo(without.outputTokens * PRICES.output)
  })

  test("another folder has no sessions of its own, and --all finds them from there", async () => {
    const elsewhere = join(host.home, "elsewhere")
    mkdirSync(elsewhere)
    expect((await npmReport([], elsewhere)).sessions).toEqual([])
    const { sessions } = await npmReport(["--all"], elsewhere)
    expect(sessions.map(({ id }) => id).sort()).toEqual([short.id, compacted.id].sort())
  })

  test("the host's export gives what its id gives, and an unknown id is skipped", async () => {
    const command = version === 1 ? ["export", compacted.id] : ["session", "export", compacted.id, "--server", host.url]
    writeFileSync(
      join(host.project, "saved.json"),
      execFileSync(host.binary, command, { env: host.env, stdio: "pipe" }),
    )
    const { sessions, skipped } = await npmReport([compacted.id, "ses_unknown"])
    expect((await npmReport(["saved.json"])).sessions).toEqual([{ ...sessions[0], source: "saved.json" }])
    expect(skipped).toEqual([{ source: "ses_unknown", reason: expect.stringMatching(/not found/i) }])
  })

  test("/dcp report answers with no model call, writes its page, and is never sent", async () => {
    const session = await host.session()
    const calls = host.provider.requests.length
    const text = await dcp(host, session, 'report --html "my pages/report.html"')
    expect(text).toMatch(/^On 2 sessions, the plugin would have /m)
    expect(text).not.toContain("Skipped")
    expect(readFileSync(join(host.project, "my pages/report.html"), "utf8")).toContain(
      "On 2 sessions, the plugin would have ",
    )
    writeFileSync(join(host.project, "index.html"), "mine")
    expect(await dcp(host, session, "report --html index.html")).toContain("index.html: it exists")
    expect(readFileSync(join(host.project, "index.html"), "utf8")).toBe("mine")
    // opencode 2 shows a plugin nothing before a compaction.
    const expected = version === 1 ? { steps: 6, partial: false } : { steps: 2, partial: true }
    expect(find(await slashReport(session, compacted.id), compacted)).toMatchObject(expected)
    expect(await dcp(host, session, "report --days soon")).toBe('--days takes a number above 0. It got "soon".')
    expect(host.provider.requests.length).toBe(calls)
    expect((await session.say("next")).text).not.toContain("would have")
  })

  test("/dcp report answers in the middle of a turn, which then goes on", async () => {
    const session = await host.session()
    const reply = gate({ text: "final" })
    const running = session.say("work", reply.step)
    await reply.reached
    const route = `${version === 1 ? "" : "/api"}/session/${session.id}/command`
    const line = `report ${short.id}`
    const body = version === 1 ? { command: "dcp", arguments: line } : { name: "dcp", text: line }
    expect((await host.api("POST", route, body)).status).toBeLessThan(300)
    reply.release()
    await running
    expect((await session.say("next")).text).toMatch(/final\s+next/)
    expect(session.sent()).toHaveLength(2)
    expect(JSON.stringify(await session.messages())).toContain("On 1 session, the plugin would have")
  })

  test("a fork is billed only for its own steps", async () => {
    const fork = await short.fork()
    await turn(host, fork, "F")
    const { sessions } = await slashReport(fork, `${short.id} ${fork.id}`)
    expect(find({ sessions }, short)).toMatchObject({ fork: false, steps: 2 })
    expect(find({ sessions }, fork)).toMatchObject({ fork: true, steps: 2, without: { requests: 2 } })
  })

  test("the README's command goes by each project's config, and its advice gives what it promised", async () => {
    const session = await host.session()
    for (const name of "GHIJKLMNOPQR") await session.say(`unrelated job ${name}`, ...work(host, 1, 6000))
    const file = join(host.project, ".opencode/dcp.jsonc")
    writeFiles("/", { [file]: { contextMode: "max", protectLastN: 2, provider: { cacheMinutes: 0 } } })
    onTestFinished(() => rmSync(file))
    const run = () => readmeReport(["--all", "--days", "30"], host.env)

    const before = await run()
    expect(before.warnings).toEqual([])
    expect(find(before, session).configFiles.slice(0, 2)).toEqual([join(host.configDir, "dcp.jsonc"), file])
    const { best } = before.advice
    expect(best).toMatchObject({ file, line: '"contextMode": "low"' })
    paste(best)
    const after = await run()
    expect(after.total.with.usd).toBeCloseTo(before.total.with.usd - best.savedUsd, 9)
    expect(after.advice.best).toBeUndefined()
    expect(Object.values(after.total.savedUsdBy).reduce((a, b) => a + b)).toBeCloseTo(after.total.savedUsd, 9)
    expect(find(await slashReport(session, session.id), session).with).toEqual(find(after, session).with)
  })

  test("a turn that a crash cut short is not taken up again by the report's own opencode", async () => {
    const session = await host.session()
    const reply = gate({ text: "never" })
    await turn(host, session, "E")
    const running = session.say("work", reply.step).catch(() => undefined)
    await reply.reached
    process.kill(host.pid, "SIGKILL")
    await running
    const calls = host.provider.requests.length
    expect(find(await npmReport([]), session)).toMatchObject({ steps: 2 })
    expect(host.provider.requests.length).toBe(calls)
  })
})
