import { execFile } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { describe, expect, test } from "vitest"
import { bill, CACHES, reportCache } from "../../bench/measure.ts"
import { HOSTS } from "../support/real/index.js"
import {
  dcp,
  eventually,
  NO_CACHE,
  NO_ROUTINE,
  onOneHost,
  ownHost,
  sharedHost,
  turn,
  work,
} from "../support/real/stage.js"
import { compressing, extendsPrefix, gate, lastText } from "../support/script.js"

const REPORTS = {
  "": /^DCP: .* the next request is .*\n\nEvery day\n {2}\/dcp context/,
  help: /\/dcp doctor/,
  context:
    /System prompt, tools .*█[\s\S]*why they stay:\nm\d+ +ran cat out.*\n +\d+: it is research that has not been used yet/,
  stats: /^This session: \d+% [\s\S]*Money +\$[\s\S]*Compactions +0 avoided\n +Fetched back +in 0 of/,
  blocks: /b1 +earlier work: read out-\d+\.txt\n.* just now: the model summarised it/,
  "find raw-a": /m0002 +\(pruned\) [-\d]{10} [:\d]{5} ran cat out.*\n +RAW-A/,
  "show b1": /^SUMMARY-A$/,
  "show m0002": /RAW-A/,
  plan: /would free|nothing to prune/,
  decompress: /b1/,
  recompress: /No block is restored/,
  pin: /Nothing is pinned/,
  manual: /is off/,
  doctor: /what was pruned: healthy/,
  stast: /Did you mean \/dcp stats\?/,
}

describe.each(HOSTS)("/dcp on $name", ({ start, version }) => {
  const host = sharedHost(start, { models: { other: {} }, dcp: NO_ROUTINE })
  const info = async ({ id }) => {
    const { data } = await host.api("GET", version === 1 ? `/session/${id}` : `/api/session/${id}`)
    const { agent, model, title, revert } = data.data ?? data
    return { agent, model, title, revert }
  }

  async function compressed() {
    const session = await host.session()
    await turn(host, session, "A")
    await turn(host, session, "B")
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    return session
  }

  test("the commands are listed on a headless server", async () => {
    await (await host.session()).say("hello")
    const { data } = await host.api("GET", version === 1 ? "/command" : "/api/command")
    expect((data.data ?? data).map(({ name }) => name)).toEqual(expect.arrayContaining(["dcp", "dcp-compress"]))
  })

  test("each answers with no model call, is never sent, and leaves agent and model alone", async () => {
    const session = await compressed()
    await session.use({ agent: "plan", model: "other" })
    await session.say("planning")
    const [before, calls] = [await info(session), host.provider.requests.length]
    const answers = []
    for (const line of Object.keys(REPORTS)) answers.push(await dcp(host, session, line))
    expect(answers).toEqual(Object.values(REPORTS).map((pattern) => expect.stringMatching(pattern)))
    expect(host.provider.requests.length).toBe(calls)
    expect(await info(session)).toEqual(before)
    expect(before).toMatchObject({ agent: "plan", model: { id: "other" } })
    expect((await session.say("next")).text).not.toMatch(/stast|\/dcp |This session|shown a report/)
  })

  test("a pending undo stays pending", async () => {
    const session = await compressed()
    await session.revert((await session.userMessageIDs()).at(-1))
    const before = await info(session)
    expect(await dcp(host, session, "blocks")).toContain("b1")
    expect(before.revert).toBeDefined()
    expect(await info(session)).toEqual(before)
    expect(await session.userMessageIDs()).toHaveLength(3)
  })

  test("while the session is busy, a command is shown and causes no extra call", async () => {
    const session = await host.session()
    const reply = gate({ text: "final" })
    const running = session.say("work", reply.step)
    await reply.reached
    const route = version === 1 ? `/session/${session.id}/command` : `/api/session/${session.id}/command`
    const body = version === 1 ? { command: "dcp", arguments: "stats" } : { name: "dcp", text: "stats" }
    expect((await host.api("POST", route, body)).status).toBeLessThan(300)
    reply.release()
    await running
    const next = await session.say("next")
    expect(session.sent()).toHaveLength(2)
    expect(next.text).toContain("final")
    expect(next.text).not.toContain("This session")
    expect(JSON.stringify(await session.messages())).toContain("This session")
  })

  test("arguments never reach a shell", async () => {
    const session = await host.session()
    await dcp(host, session, "show !`touch shown`")
    await session.command("dcp-compress", "!`touch focused` $(touch focused)")
    expect(lastText(session.sent().at(-1))).toMatch(/^Please compress this: .*touch focused[^<]*$/)
    expect(["shown", "focused"].filter((name) => existsSync(join(host.project, name)))).toEqual([])
  })

  test("decompress, recompress, pin, unpin and sweep change the next request", async () => {
    const session = await compressed()
    const effectOf = async (line) => {
      await dcp(host, session, line)
      return (await session.say("look")).text.match(/(RAW|SUMMARY)-[AB]/g)
    }
    expect(await effectOf("decompress 1")).toEqual(["RAW-A", "RAW-B"])
    expect(await effectOf("recompress b1")).toEqual(["SUMMARY-A", "RAW-B"])
    expect(await effectOf("pin m0002")).toEqual(["SUMMARY-A", "RAW-A", "RAW-B"])
    expect(await effectOf("sweep 9")).toEqual(["SUMMARY-A", "RAW-A"])
    expect(await effectOf("unpin m0002")).toEqual(["SUMMARY-A"])
  })

  test("manual mode refuses a stray call, allows the one asked for, and is not changed by it", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await turn(host, session, "B")
    await dcp(host, session, "manual on")
    expect(lastText(await session.say("go", compressing("ASK-A", "RAW-A", "STRAY")))).toContain(
      "Do not call compress again",
    )

    host.provider.scripts.set(session.id, [compressing("ASK-A", "RAW-A", "SUMMARY-A")])
    await session.command("dcp", "compress the first task")
    expect(session.sent().at(-1).text).toMatch(/SUMMARY-A[\s\S]*RAW-B[\s\S]*the first task/)
    await host.restart()
    expect(await dcp(host, session, "manual")).toContain("is on")
    await dcp(host, session, "manual off")
    expect((await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))).text).not.toContain("RAW-B")
  })

  test.runIf(version === 1)("opencode run --command prints the report and exits", async () => {
    const calls = host.provider.requests.length
    const run = promisify(execFile)(host.binary, ["run", "--command", "dcp", "stats"], {
      cwd: host.project,
      env: host.env,
    })
    run.child.stdin.end()
    expect((await run).stdout).toContain("This session")
    expect(host.provider.requests.length).toBe(calls)
  })

  test("chat notices are shown, never sent, and are no undo step", async () => {
    const settings = {
      pruneNotification: "detailed",
      pruneNotificationType: "chat",
      compress: { showCompression: true },
    }
    const own = await ownHost(start, { dcp: settings })
    const session = await own.session()
    await turn(own, session, "A")
    await turn(own, session, "B")
    const before = session.sent().at(-1)
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"), compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    const next = await session.say("next")
    expect(session.sent()).toHaveLength(8)
    expect(next.text).not.toContain("DCP:")
    expect(extendsPrefix(before, next)).toBe(false)
    await eventually(async () => expect(JSON.stringify(await session.messages())).toMatch(/DCP: freed.*SUMMARY-B/))
    const messages = await session.messages()
    expect(messages.filter(({ info, type }) => (info?.role ?? type) === "user")).toHaveLength(4)
    // Not on the prompt of the turn in which it came, which is far up the screen by then.
    expect(JSON.stringify(messages.slice(-4))).toMatch(/DCP: freed.*SUMMARY-B/)
  })

  onOneHost(version)("stats agrees with the replay's bill within 5%", async () => {
    async function play(plugin) {
      const own = await ownHost(start, { plugin })
      reportCache(own)
      const session = await own.session()
      await session.say("work", ...work(own, 26, 6000))
      return { own, session, usd: bill(own.provider.requests, CACHES.breakpoint).usd * 3 }
    }
    const [without, { own, session, usd }] = [await play("none"), await play(undefined)]
    const [, stated] = /Money +\$([\d.]+) saved/.exec(await dcp(own, session, "stats"))
    expect(stated / (without.usd - usd)).toBeCloseTo(1, 1)
  })

  onOneHost(version)(
    "a config with a comment and an unknown key applies, is reported, and is left as it is",
    async () => {
      const text = '// mine\n{\n  "debug": true,\n  "protectLast": 9,\n  "autoUpdate": true,\n}\n'
      const own = await ownHost(start, { dcp: text, models: { m: { cost: NO_CACHE } } })
      const session = await own.session()
      await session.say("SECRET-PROMPT", ...work(own, 12, 4000, "SECRET"))
      expect(await dcp(own, session, "doctor")).toMatch(
        /dcp\.jsonc:4.*protectLastN[\s\S]*autoUpdate: [\s\S]*must above 1[46][06],000/,
      )
      expect(readFileSync(join(own.configDir, "dcp.jsonc"), "utf8")).toBe(text)
      const log = readFileSync(join(own.dataDir, "dcp", "debug.log"), "utf8")
      expect(log).toMatch(/"no batch","reason":"nothing is pruned until.*"[\s\S]*"routine batch","reason":"it /)
      expect(log).not.toMatch(/SECRET|out-\d|apiKey/)
    },
  )
})
