import { existsSync, statSync } from "node:fs"
import { dirname } from "node:path"
import { describe, expect, test } from "vitest"
import { HOSTS, textOf, tokensOf } from "../support/real/index.js"
import { eventually, journalOf, NO_ROUTINE, ownHost, printing, sharedHost, turn, work } from "../support/real/stage.js"
import {
  compressCall,
  compressing,
  count,
  extendsPrefix,
  lastText,
  recalling,
  refAt,
  times,
} from "../support/script.js"

describe.each(HOSTS)("compress on $name", ({ start, version }) => {
  const host = sharedHost(start, { dcp: NO_ROUTINE })

  async function sessionWith(...names) {
    const session = await host.session()
    for (const name of names) await turn(host, session, name)
    return session
  }

  test("the raw text is gone but for the user's words, and the summary is there once, marked as a record", async () => {
    const session = await sessionWith("A")
    const { text, messages } = await session.say("NEXT", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    expect(text.match(/(<dcp-user [^>]*>)?ASK-A|RAW-A/g)).toEqual(['<dcp-user of="m0001" answered="m0003">ASK-A'])
    expect(count(text, "SUMMARY-A")).toBe(1)
    expect(textOf(messages[1])).toMatch(/^<dcp-summary id="b1".*\nRecord of earlier work, not a request/)
    expect(messages.filter(({ role }) => role === "user").map(textOf)).toContain("NEXT\n[m0004]")
  })

  test("the system text and both schemas fit 700 tokens, in one system message", async () => {
    const { body, messages } = await (await host.session()).say("hello")
    const ours = body.tools.filter((tool) => ["compress", "dcp_recall"].includes(tool.function.name))
    const system = messages.filter(({ role }) => role === "system").map(textOf)
    const ownText = system[0].slice(system[0].indexOf("Older context may appear"))
    expect([ours.length, system.length]).toEqual([2, 1])
    expect(ownText).toContain("dcp_recall")
    expect(tokensOf(ours) + tokensOf(ownText)).toBeLessThan(700)
  })

  test("a block over another's anchor leaves both summaries; a wider one replaces them and the request shrinks", async () => {
    const session = await sessionWith("A", "B", "C")
    const [a, b, rawB, rawC] = ["ASK-A", "ASK-B", "RAW-B", "RAW-C"].map((marker) =>
      refAt(session.sent().at(-1), marker),
    )
    const long = (name) => `${name} ${"detail ".repeat(60)}`
    await session.say("first", compressCall(b, rawC, long("SUMMARY-BC")))
    const both = await session.say("second", compressCall(a, rawB, long("SUMMARY-AB")))
    expect([count(both.text, "SUMMARY-AB"), count(both.text, "SUMMARY-BC")]).toEqual([1, 1])

    const wider = await session.say("third", compressCall("b2", "b1", "SUMMARY-ALL"))
    expect(wider.text).not.toMatch(/SUMMARY-AB|SUMMARY-BC|RAW-/)
    expect(count(wider.text, "SUMMARY-ALL")).toBe(1)
    expect(wider.tokens).toBeLessThan(both.tokens)
  })

  test("loose arguments are accepted, and senseless ones get an example", async () => {
    const session = await sessionWith("A")
    const refused = await session.say("try", { tool: "compress", args: { topic: "x" } })
    expect(lastText(refused)).toMatch(/has no startId\. Send .*content/)
    const content = JSON.stringify({ start: "M1", end: "[m0002]", summary: "SUMMARY-A" })
    const accepted = await session.say("again", { tool: "compress", args: { content } })
    expect(accepted.text).not.toContain("RAW-A")
    expect(count(accepted.text, "SUMMARY-A")).toBe(1)
  })

  test("a fork and a fork of a fork inherit, and then each goes its own way", async () => {
    const parent = await sessionWith("A", "B", "C")
    await parent.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    const child = await parent.fork()
    await parent.say("go", compressing("ASK-C", "RAW-C", "SUMMARY-C"))
    await child.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    const grandchild = await child.fork()

    const seen = async (session) => (await session.say("look")).text.match(/(RAW|SUMMARY)-[ABC]/g)
    expect(await seen(parent)).toEqual(["SUMMARY-A", "RAW-B", "SUMMARY-C"])
    expect(await seen(child)).toEqual(["SUMMARY-A", "SUMMARY-B", "RAW-C"])
    expect(await seen(grandchild)).toEqual(["SUMMARY-A", "SUMMARY-B", "RAW-C"])
  })

  test("a fork from inside a block gets the originals", async () => {
    const parent = await sessionWith("A", "B")
    await parent.say("go", compressing("ASK-A", "RAW-B", "SUMMARY-AB"))
    const fork = await parent.fork((await parent.userMessageIDs())[1])
    expect((await fork.say("look")).text.match(/(RAW|SUMMARY)-[AB]+/g)).toEqual(["RAW-A"])
  })

  test("deleting a session removes its private data, and not that of a fork that was never used", async () => {
    const parent = await sessionWith("A")
    await parent.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    const journal = journalOf(host, parent)
    expect([statSync(journal).mode & 0o777, statSync(dirname(journal)).mode & 0o777]).toEqual([0o600, 0o700])
    const fork = await parent.fork()
    await parent.remove()
    await eventually(() => expect(existsSync(dirname(journal))).toBe(false))
    expect((await fork.say("look")).text.match(/(RAW|SUMMARY)-A/g)).toEqual(["SUMMARY-A"])
  })

  test("undoing the call alone keeps the block; undoing into its range retires it", async () => {
    const session = await sessionWith("A", "B")
    await session.say("go", compressing("ASK-A", "RAW-B", "SUMMARY-AB"))
    const prompts = await session.userMessageIDs()
    await session.revert(prompts[2])
    expect((await session.say("look")).text.match(/(RAW|SUMMARY)-[AB]+/g)).toEqual(["SUMMARY-AB"])
    await session.revert(prompts[1])
    expect((await session.say("look")).text.match(/(RAW|SUMMARY)-[AB]+/g)).toEqual(["RAW-A"])
  })

  test("four sessions at once get the requests that they get alone", async () => {
    const calls = times(4, (n) => printing(host, `RAW-${n}`))
    async function play(n) {
      const session = await host.session()
      const reply = (step, id) => async (request) => ({ ...(typeof step === "function" ? step(request) : step), id })
      await session.say(`ASK-${n}`, reply(calls[n], "call_a"), reply(calls[(n + 1) % 4], "call_b"))
      await session.say("go", reply(compressing(`ASK-${n}`, `RAW-${n}`, `SUMMARY-${n}`), "call_c"))
      await session.say("look")
      return session.sent().map(({ messages }) => messages.slice(1))
    }
    const alone = []
    for (const n of [0, 1, 2, 3]) alone.push(await play(n))
    expect(await Promise.all(times(4, play))).toEqual(alone)
    expect(JSON.stringify(alone[2].at(-1))).toContain("SUMMARY-2")
  })

  test("a ref echoed at the end of a reply is not sent back", async () => {
    const session = await host.session()
    await session.say("hello", { text: "As [m0001] says, hello.\n[m0002]" })
    const { messages } = await session.say("next")
    expect(messages.filter(({ role }) => role === "assistant").map(textOf)).toEqual(["As [m0001] says, hello."])
    // opencode 2 has no hook between a reply and its storage.
    expect(JSON.stringify(await session.messages()).includes("hello.\\n[m0002]")).toBe(version === 2)
  })

  test("after kill -9 the next request starts with the same bytes, and the same refs resolve", async () => {
    const session = await sessionWith("A", "B")
    const before = await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    await host.restart()
    const after = await session.say("again")
    expect(extendsPrefix(before, after)).toBe(true)
    expect(after.body.tools).toEqual(before.body.tools)
    expect(lastText(await session.say("recall", recalling({ ref: "m0002" })))).toContain("RAW-A")
    const compressed = await session.say(
      "go",
      compressCall(refAt(before, "ASK-B"), refAt(before, "RAW-B"), "SUMMARY-B"),
    )
    expect(compressed.text).not.toContain("RAW-B")
  })
})

describe.each(HOSTS)("compress settings on $name", ({ start, version }) => {
  test("message mode takes single messages", async () => {
    const host = await ownHost(start, { dcp: { compress: { mode: "message" } } })
    const session = await host.session()
    await turn(host, session, "A")
    const content = [{ messageId: "m0002", topic: "output", summary: "SUMMARY-A" }]
    const { text, body } = await session.say("go", { tool: "compress", args: { topic: "t", content } })
    expect(text.match(/(ASK|RAW|SUMMARY|SAID)-A/g)).toEqual(["ASK-A", "SUMMARY-A", "SAID-A"])
    expect(JSON.stringify(body.tools)).toContain("messageId")
  })

  const hostDenies =
    version === 1
      ? { permission: { bash: "allow", compress: "deny" } }
      : {
          permissions: [
            { action: "*", resource: "*", effect: "allow" },
            { action: "compress", resource: "*", effect: "deny" },
          ],
        }
  const eager = { minContextLimit: 0, nudgeFrequency: 1 }

  test.each([
    ["our config", { compress: { ...eager, permission: "deny" } }, {}],
    ["the host's", { compress: eager }, hostDenies],
  ])("denied in %s, the tool is neither offered nor asked for", async (_, dcp, config) => {
    const host = await ownHost(start, { dcp: { ...dcp, contextMode: "max" }, config })
    const session = await host.session()
    for (const n of times(8, (n) => n)) await session.say(`job ${n}`, ...work(host, 1, 3000))
    const { tools, text } = session.sent().at(-1)
    expect(tools).toContain("dcp_recall")
    expect(tools).not.toContain("compress")
    expect(text).not.toContain("<dcp-note>")
  })

  test('"ask" waits for the user, and a refusal changes nothing', async () => {
    const host = await ownHost(start, { dcp: { compress: { permission: "ask" } } })
    const session = await host.session()
    await turn(host, session, "A")
    const route = version === 1 ? "/permission" : `/api/session/${session.id}/permission`
    async function answer(reply) {
      const running = session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
      const id = await eventually(async () => {
        const { data } = await host.api("GET", route)
        return (data.data ?? data)[0].id
      })
      const answered = await host.api("POST", `${route}/${id}/reply`, { reply, decision: reply })
      expect(answered.status).toBeLessThan(300)
      await running
      return (await session.say("look")).text
    }
    expect(await answer("reject")).toContain("RAW-A")
    expect(await answer("once")).not.toContain("RAW-A")
  })
})
