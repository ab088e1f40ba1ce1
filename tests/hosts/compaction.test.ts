import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { dcp, NO_ROUTINE, ownHost, printing, sharedHost, sideRequests, turn } from "../support/real/stage.js"
import { compressCall, compressing, count, extendsPrefix, filler, lastText, recalling } from "../support/script.js"

describe.each(HOSTS)("native compaction on $name", ({ start, version }) => {
  // A tail of about 3,000 tokens, so that a long prompt decides where it starts.
  const compaction = version === 1 ? { preserve_recent_tokens: 3000 } : { keep: { tokens: 3000 } }
  const host = sharedHost(start, { dcp: NO_ROUTINE, config: { compaction } })

  /** A turn that is too long for the tail, then a short one that opens it on either host. */
  async function boundary(session, name) {
    await session.say(`ASK-${name}`, { text: filler(`HEAD-${name}`, 500) })
    await session.say(filler(`LONG-${name}`, 5000), { text: "noted" })
  }

  /** Returns what the host's summariser was given. */
  async function compact(session) {
    const since = host.provider.requests.length
    await session.compact()
    const [request, ...others] = sideRequests(host, since)
    expect(others).toEqual([])
    return request.text
  }

  test("a block wholly inside the kept tail stays compressed", async () => {
    const session = await host.session()
    await boundary(session, "A")
    await turn(host, session, "B", 150)
    await session.say("KEPT", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    await compact(session)
    const { text } = await session.say("look")
    expect(text).toContain("SIDE-SUMMARY")
    expect(text.match(/HEAD-A|RAW-B|SUMMARY-B|KEPT/g)).toEqual(["SUMMARY-B", "KEPT"])
  })

  test("a block cut by the tail stays compressed, also after a restart and in a fork", async () => {
    const session = await host.session()
    await boundary(session, "A")
    await turn(host, session, "B", 150)
    await session.say("KEPT", compressing("ASK-A", "RAW-B", "SUMMARY-AB"))
    expect(await compact(session)).not.toMatch(/HEAD-A|LONG-A|RAW-B/)
    const fork = await session.fork()
    const before = await session.say("look")
    await host.restart()
    const after = await session.say("look")
    expect(extendsPrefix(before, after)).toBe(true)
    for (const { text } of [after, await fork.say("look")]) {
      expect(text.match(/HEAD-A|LONG-A|(ASK|RAW)-B|SUMMARY-AB|KEPT/g)).toEqual(["SUMMARY-AB", "ASK-B", "KEPT"])
      expect(text).toMatch(/<dcp-user [^>]*>ASK-B</)
    }
  })

  test("the summariser gets the summary, though the call is not in its head, twice in a row", async () => {
    const session = await host.session()
    for (const name of ["A", "B"]) {
      await turn(host, session, name)
      await boundary(session, `${name}2`)
      await session.say("go", compressing(`ASK-${name}\n`, `RAW-${name}`, `SUMMARY-${name}`))
      const given = await compact(session)
      expect(count(given, `SUMMARY-${name}`)).toBe(1)
      expect(given).not.toMatch(/RAW-/)
      expect((await session.say("look")).text).not.toMatch(/RAW-/)
    }
  })

  test("two compactions with nothing between them leak nothing", async () => {
    const session = await host.session()
    await boundary(session, "A")
    await turn(host, session, "B", 150)
    await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    const since = host.provider.requests.length
    await session.compact()
    await session.compact()
    await session.say("look")
    const sent = host.provider.requests
      .slice(since)
      .map(({ text }) => text)
      .join("\n")
    expect(sent).not.toContain("RAW-B")
    expect(sent).toContain("SUMMARY-B")
  })

  test("what compaction took is recalled exactly, found by a query, and refused by compress", async () => {
    const session = await host.session()
    await turn(host, session, "A", 1000)
    for (const name of ["B", "C"]) {
      await boundary(session, name)
      await turn(host, session, `${name}2`, 100)
      await compact(session)
    }
    expect((await session.say("look")).text).not.toContain("RAW-A")
    expect(lastText(await session.say("find", recalling({ query: "raw-a" })))).toMatch(/m0002 [\s\S]*RAW-A/)
    const refusal = lastText(await session.say("go", compressCall("m0001", "m0002", "x")))
    expect(refusal).toMatch(/m0001 is not in the conversation\. Use refs in view, from m\d+ to m\d+/)
    const fork = await session.fork()
    for (const one of [session, fork]) {
      expect(lastText(await one.say("get", recalling({ ref: "m0002" })))).toContain(filler("RAW-A", 1000))
    }
  })

  test("undoing past a compaction brings the old blocks back with the old messages", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    await boundary(session, "B")
    await turn(host, session, "C", 100)
    const prompts = await session.userMessageIDs()
    await compact(session)
    await session.say("after")
    await session.revert(prompts.at(-1))
    const { text } = await session.say("look")
    expect(text.match(/RAW-A|SUMMARY-A|HEAD-B|SIDE-SUMMARY/g)).toEqual(["SUMMARY-A", "HEAD-B"])
  })

  test("work that was undone is not summarised as done by a compaction straight after", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await boundary(session, "B")
    await turn(host, session, "C", 100)
    await turn(host, session, "D", 100)
    await session.say("go", compressing("ASK-A", "RAW-D", "SUMMARY-ALL"))
    const fork = await session.fork((await session.userMessageIDs()).at(-2))
    const given = await compact(fork)
    expect(given).toContain("RAW-A")
    expect(given).not.toContain("SUMMARY-ALL")
  })

  test("after a compaction /dcp context adds up, and decompress says what was taken", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    await boundary(session, "B")
    await turn(host, session, "C", 100)
    await compact(session)
    const { tokens } = await session.say("look")
    const [total, ...rows] = (await dcp(host, session, "context"))
      .split("\n")
      .slice(0, 6)
      .map((line) => Number(/[\d,]{1,}(?= tokens|$)/.exec(line)[0].replaceAll(",", "")))
    expect(rows.reduce((a, b) => a + b)).toBe(total)
    expect(Math.abs(total - tokens) / tokens).toBeLessThan(0.05)
    expect(await dcp(host, session, "decompress 1")).toContain("own compaction took its messages")
  })

  test("a report before /compact causes no model call after it", async () => {
    const session = await host.session()
    await turn(host, session, "A")
    await turn(host, session, "B")
    await dcp(host, session, "stats")
    const calls = session.sent().length
    expect(await compact(session)).not.toContain("Saved")
    expect(session.sent().length).toBe(calls)
    expect((await session.say("look")).text).not.toMatch(/net of cache|shown a report/)
  })

  test("an automatic compaction holds too", async () => {
    const small = await ownHost(start, { window: 40_000, config: { compaction } })
    const session = await small.session()
    await turn(small, session, "A")
    await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
    const since = small.provider.requests.length
    // A reply's own size is out of our hands, and takes the count past the host's threshold.
    await session.say("think", { ...printing(small, "RAW-B", 50), reasoning: "so ".repeat(38_000) })
    await session.say("look")
    const summaries = sideRequests(small, since).map(({ text }) => text)
    expect(summaries.join("\n")).toContain("SUMMARY-A")
    expect(session.sent().at(-1).text).toContain("SIDE-SUMMARY")
    expect(small.provider.requests.slice(since).filter(({ text }) => text.includes("RAW-A"))).toEqual([])
  })
})
