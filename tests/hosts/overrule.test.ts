import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, onTestFinished, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { dcp, journalOf, NO_ROUTINE, printing, sharedHost, turn } from "../support/real/stage.js"
import { compressing, extendsPrefix, filler, times } from "../support/script.js"

const SETTINGS = { ...NO_ROUTINE, experimental: { customPrompts: true } }

describe.each(HOSTS)("overruling the plugin on $name", ({ start }) => {
  const host = sharedHost(start, { models: { other: {}, small: { window: 32_000 } }, dcp: SETTINGS })
  const markers = ({ text }) => (text.match(/(RAW|SUMMARY)-[A-C]\b/g) ?? []).join(" ")
  const wire = ({ body }) => JSON.stringify(body.messages)

  function configure(text) {
    const path = join(host.configDir, "dcp.jsonc")
    writeFileSync(path, typeof text === "string" ? text : JSON.stringify({ ...SETTINGS, ...text }))
    onTestFinished(() => writeFileSync(path, JSON.stringify(SETTINGS)))
  }

  async function compressed(names, tokens) {
    const session = await host.session()
    for (const name of names) await turn(host, session, name, tokens)
    await session.say("go", ...[...names].map((name) => compressing(`ASK-${name}`, `RAW-${name}`, `SUMMARY-${name}`)))
    return session
  }

  test("off sends the whole history with nothing of ours, and on brings the view back", async () => {
    const session = await compressed("A")
    expect(await dcp(host, session, "off")).toContain("whole history")
    const whole = wire(await session.say("next"))
    expect(whole).toContain("RAW-A")
    expect(whole).not.toMatch(/<dcp-|\[m\d{4}\]|dcp_recall/)
    await dcp(host, session, "on")
    expect(markers(await session.say("again"))).toBe("SUMMARY-A")
  })

  test("off says so if the whole will not fit, and the turn still goes through", async () => {
    const session = await compressed("ABC", 11_000)
    await session.say("settle")
    await session.use({ model: "small" })
    await session.say("on the small model")
    expect(await dcp(host, session, "off")).toContain("will not fit this model")
    expect(markers(await session.say("next"))).toBe("SUMMARY-A SUMMARY-B SUMMARY-C")
  })

  test("decompress and recompress take all, a range and a list", async () => {
    const session = await compressed("ABC")
    const effectOf = async (line) => {
      await dcp(host, session, line)
      return markers(await session.say("look"))
    }
    expect(await effectOf("decompress all")).toBe("RAW-A RAW-B RAW-C")
    expect(await effectOf("recompress 1-2")).toBe("SUMMARY-A SUMMARY-B RAW-C")
    expect(await effectOf("decompress b1 b2")).toBe("RAW-A RAW-B RAW-C")
  })

  test("pin brings back a file by its glob, and a block by its ref", async () => {
    writeFileSync(join(host.project, "spec.md"), filler("RAW-B", 400))
    const session = await host.session()
    await session.say("ASK", printing(host, "RAW-A"), { tool: "read", args: { [host.pathKey]: "spec.md" } })
    await session.say("go", compressing("ASK", "RAW-B", "SUMMARY-A"))
    expect(await dcp(host, session, "pin *.md")).toContain("spec.md is back in view")
    expect(markers(await session.say("look"))).toBe("SUMMARY-A RAW-B")
    await dcp(host, session, "pin b1")
    expect(markers(await session.say("look"))).toBe("RAW-A RAW-B")
  })

  test("a session that has no journal has refs for its first command, and its stubs are listed", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    rmSync(dirname(journalOf(host, session)), { recursive: true })
    expect(await dcp(host, session, "find RAW-A")).toContain("\nm0002 ")
    await dcp(host, session, "sweep")
    expect(await dcp(host, session, "blocks")).toMatch(/m0002 +ran cat out.*\n.*you ran \/dcp sweep/)
  })

  test("a changed config applies from the next request, and a half-saved one keeps the last good settings", async () => {
    const session = await compressed("A")
    configure({ enabled: false })
    expect(markers(await session.say("off"))).toContain("RAW-A")
    configure('{ "enabled": tr')
    expect(markers(await session.say("still off"))).toContain("RAW-A")
    expect(await dcp(host, session, "doctor")).toContain("last good settings still apply")
    configure({ compress: { maxContextLimit: "90000", mode: "message" }, tools: { settings: { contextLimit: 1 } } })
    expect(markers(await session.say("on"))).toBe("SUMMARY-A")
    expect(await dcp(host, session, "doctor")).toMatch(
      /Use "compress\.maxContextLimit"[\s\S]*need a restart of opencode:\n +compress\.mode[\s\S]*must above 90,0/,
    )
  })

  test("an agent or a model may opt out", async () => {
    const session = await compressed("A")
    configure({ agents: { plan: { enabled: false } }, models: { "mock/oth*": { enabled: false } } })
    const seen = []
    for (const choice of [{ agent: "plan" }, { agent: "build" }, { model: "other" }]) {
      await session.use(choice)
      seen.push(markers(await session.say("look")).includes("RAW-A"))
    }
    expect(seen).toEqual([true, false, true])
  })

  test("a nudge's new words apply at once, a new system prompt waits for a batch, and that drops the nudge", async () => {
    const folder = join(host.configDir, "dcp-prompts", "overrides")
    const session = await host.session()
    await turn(host, session, "A")
    const before = await turn(host, session, "B")
    mkdirSync(folder, { recursive: true })
    onTestFinished(() => rmSync(folder, { recursive: true }))
    writeFileSync(join(folder, "system.md"), "NEW-SYSTEM")
    writeFileSync(join(folder, "turn-nudge.md"), "NEW-NUDGE")
    configure({ contextMode: "max", protectLastN: 1, compress: { minContextLimit: 0, nudgeFrequency: 1 } })

    for (const n of times(2, (n) => n)) await session.say(`question ${n}`, { text: filler("ANSWER", 5000) })
    const nudged = session.sent().at(-1)
    expect(extendsPrefix(before, nudged)).toBe(true)
    await session.say("last question")
    expect(wire(session.sent().at(-1)).match(/NEW-\w+/g)).toContain("NEW-NUDGE")
    expect(wire(session.sent().at(-1))).not.toContain("NEW-SYSTEM")
    const after = await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    expect(wire(after).match(/NEW-\w+/g)).toEqual(["NEW-SYSTEM"])
  })
})
