import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import {
  dcp,
  fixture,
  journalOf,
  leapOverLimit,
  NO_ROUTINE,
  ownHost,
  printing,
  sharedHost,
  sideRequests,
  turn,
} from "../support/real/stage.js"
import { compressing, count, extendsPrefix, gate, lastText, recalling } from "../support/script.js"

async function compressedSession(host) {
  const session = await host.session()
  await turn(host, session, "A")
  await turn(host, session, "B")
  await session.say("go", compressing("ASK-A", "RAW-A", "SUMMARY-A"))
  return session
}

const markers = ({ text }) => text.match(/(RAW|SUMMARY)-[AB]/g)

describe.each(HOSTS)("an injected fault on $name", ({ start }) => {
  const host = sharedHost(start, { plugin: fixture("faulty"), dcp: NO_ROUTINE })
  const fail = (stage) => writeFileSync(join(host.project, "fault"), stage)
  const STAGES = ["sync", "prune", "inject", "check"]

  test.each(STAGES)("in %s, the last good view goes out with the new messages", async (stage) => {
    fail("")
    const session = await compressedSession(host)
    const before = session.sent().at(-1)
    fail(stage)
    const during = await session.say("DURING", printing(host, "FRESH"))
    expect(extendsPrefix(before, during)).toBe(true)
    expect(during.text).toMatch(/DURING[\s\S]*FRESH/)
    expect(markers(during)).toEqual(["SUMMARY-A", "RAW-B"])
    expect(await dcp(host, session, "doctor")).toContain(`${stage} was made to fail`)

    const since = host.provider.requests.length
    await session.compact()
    expect(sideRequests(host, since)[0].text).not.toContain("RAW-A")
  })

  test("on a full disk the turn goes out, and compress says that it failed", async () => {
    fail("")
    const session = await compressedSession(host)
    fail("disk")
    const refusal = await session.say("go", compressing("ASK-B", "RAW-B", "LOST"))
    expect(lastText(refusal)).toContain("ENOSPC")
    expect(markers(refusal)).toEqual(["SUMMARY-A", "RAW-B"])
    fail("")
    expect(markers(await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B")))).toEqual([
      "SUMMARY-A",
      "SUMMARY-B",
    ])
  })

  test("with no good view to go by, after a restart, nothing compressed leaks", async () => {
    fail("")
    const session = await compressedSession(host)
    await host.restart()
    for (const stage of STAGES) {
      fail(stage)
      expect(markers(await session.say("look"))).toEqual(["SUMMARY-A", "RAW-B"])
    }
  })
})

describe.each(HOSTS)("a bad disk, and a locked server, on $name", ({ start }) => {
  const host = sharedHost(start, { dcp: NO_ROUTINE, password: "open sesame" })

  test("the server's password keeps out neither a fork nor a command", async () => {
    const session = await compressedSession(host)
    expect(markers(await (await session.fork()).say("look"))).toEqual(["SUMMARY-A", "RAW-B"])
    expect(await dcp(host, session, "blocks")).toMatch(/b1 .*\n.* → .*the model summarised it/)
  })

  test("a torn journal keeps its whole entries, and takes new ones", async () => {
    const session = await compressedSession(host)
    appendFileSync(journalOf(host, session), '{"v":1,"at":1,"type":"batch","blo')
    const request = await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    expect(markers(request)).toEqual(["SUMMARY-A", "SUMMARY-B"])
    expect(await dcp(host, session, "doctor")).toContain("1 damaged line skipped")
  })

  test("a journal from a newer release is left untouched", async () => {
    const session = await compressedSession(host)
    const journal = journalOf(host, session)
    appendFileSync(journal, '{"v":99,"type":"unheard-of"}\n')
    const bytes = readFileSync(journal)
    const request = await session.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    expect(lastText(request)).toContain("newer release")
    expect(request.text).not.toContain("RAW-A")
    expect(readFileSync(journal)).toEqual(bytes)
  })

  test("two processes on one session see each other's blocks", async () => {
    const session = await compressedSession(host)
    const sibling = await host.sibling()
    const same = await sibling.session(session.id)
    await same.say("go", compressing("ASK-B", "RAW-B", "SUMMARY-B"))
    const [there, here] = [await same.say("look"), await session.say("look")]
    await sibling.close()
    expect(markers(here)).toEqual(["SUMMARY-A", "SUMMARY-B"])
    expect(extendsPrefix(there, here)).toBe(true)
  })
})

describe.each(HOSTS)("a bad host on $name", ({ start }) => {
  test("kill -9 during a batch loses no finished decision, and the batch is made again", async () => {
    const host = await ownHost(start, { dcp: { compress: { maxContextLimit: 40_000 } } })
    const session = await compressedSession(host)
    const summary = gate({ text: "NEVER-SENT" })
    host.provider.side = summary.step
    await leapOverLimit(session, 40_000)
    const talking = session.say("go on").catch(() => {})
    expect((await summary.reached).text).toContain("SUMMARY-A")
    host.provider.side = () => ({ text: "## Goal\nREDONE with SUMMARY-A" })
    await host.restart()
    await talking
    const { text, tokens } = await session.say("look")
    expect(text).toContain("REDONE")
    expect(text).not.toMatch(/RAW-A|NEVER-SENT/)
    expect(tokens).toBeLessThan(40_000)
  })

  test("an API that fails or hangs stops no turn and leaks nothing", async () => {
    const host = await ownHost(start, { plugin: fixture("bad-api"), dcp: NO_ROUTINE })
    const session = await compressedSession(host)
    for (const state of ["fails", "hangs"]) {
      writeFileSync(join(host.project, "api"), state)
      const request = await session.say(`API-${state}`)
      expect(markers(request)).toEqual(["SUMMARY-A", "RAW-B"])
      expect(lastText(request)).toContain(`API-${state}`)
    }
    writeFileSync(join(host.project, "api"), "fails")
    // A process that has never had an answer.
    await host.restart()
    expect(markers(await session.say("again"))).toEqual(["SUMMARY-A", "RAW-B"])
    expect(lastText(await (await host.session()).say("a new session"))).toContain("a new session")
    rmSync(join(host.project, "api"))
    expect(lastText(await session.say("get", recalling({ ref: "b1" })))).toContain("RAW-A")
  })

  test.each(["before", "after"])("another plugin that edits and appends, loaded %s ours", async (order) => {
    const host = await ownHost(start, { [order]: [[fixture("meddler"), { malformed: order === "before" }]] })
    const session = await compressedSession(host)
    const request = await session.say("look")
    expect(markers(request)).toEqual(["SUMMARY-A", "RAW-B"])
    expect(request.text).toContain("EDITED ASK-B")
    expect(count(request.text, "APPENDED")).toBe(1)
    const since = host.provider.requests.length
    await session.compact()
    await session.say("look")
    const later = host.provider.requests
      .slice(since)
      .map(({ text }) => text)
      .join("\n")
    expect(later).toContain("SUMMARY-A")
    expect(later).not.toContain("RAW-A")
  })
})
