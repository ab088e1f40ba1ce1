// No dead end at the limit, and summaries that are worth their name.
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { describe, expect, test } from "vitest"
import { writeFiles } from "../support/real/home.js"
import { HOSTS, textOf } from "../support/real/index.js"
import {
  approachLimit,
  compactions,
  isSummarizer,
  ownHost,
  printing,
  reading,
  review,
  running,
  sessionOn,
  sharedHost,
  sideRequests,
  talkUntil,
  work,
} from "../support/real/stage.js"
import { filler, gate, recalling, rewrites, times } from "../support/script.js"

const has = (marker) => (request) => request.text.includes(marker)

describe.each(HOSTS)("at the limit on $name", ({ start, version }) => {
  const host = sharedHost(start, {
    window: 64_000,
    models: {
      tiny: { window: 16_384 },
      small: { window: 48_000 },
      large: { window: 200_000 },
      capped: { window: 200_000 },
      talker: {},
    },
    dcp: {
      protectedFilePatterns: ["notes"],
      compress: { modelMaxLimits: { "mock/capped": 40_000, "mock/talker": 24_000 } },
    },
  })

  test("a large paste in the first prompt makes way for a later task, and its question stays", async () => {
    const session = await host.session()
    await session.say(`Why does this crash?\n${filler("PASTE", 34_000)}`, { text: "A null pointer in the parser." })
    await session.say("Thanks.")
    expect(await review(host, session, { length: 6, tokens: 2500, fetch: (path) => reading(host, path) })).toBe(7)
    expect(
      session
        .sent()
        .at(-1)
        .text.match(/Why does this crash|PASTE/g),
    ).toEqual(["Why does this crash"])
  })

  test("protected files over the upper limit do not stop the rest from being pruned", async () => {
    const session = await sessionOn(host, "capped")
    await session.say("read the notes", {
      calls: times(5, (n) => reading(host, `notes/${n}.md`, filler(`NOTE-${n}`, 8000))),
    })
    const { text } = await session.say("now the rest", ...work(host, 12, 5000))
    expect(text.match(/NOTE-\d|WORK-1\./g)).toEqual(times(5, (n) => `NOTE-${n}`))
  })

  // opencode 2 compacts such a result before the plugin is asked.
  test.runIf(version === 1)("in a small window a page of a recall is small enough to be sent", async () => {
    const lines = times(700, (n) => `${n === 20 ? "NEEDLE " : ""}line ${n} of some plain words that only take up room`)
    writeFiles(host.project, { "log.txt": lines.join("\n") })
    const session = await sessionOn(host, "tiny")
    const recall = ({ text }) => recalling({ ref: /\[dcp pruned (m\d+)/.exec(text)?.[1] ?? "m0002" })
    await session.say("What does the log say?", running(host, "cat log.txt"), recall)
    expect(textOf(session.sent().at(-1).messages.at(-1))).toContain("NEEDLE")
  })

  test("after a switch to a model that the session does not fit, the prompt is answered", async () => {
    const session = await sessionOn(host, "large")
    for (const n of times(7, (n) => n)) await session.say(`topic ${n}`, { text: filler(`PROSE-${n}.`, 10_000) })
    await session.use({ model: "small" })
    const last = await session.say("CARRY-ON", { text: "ANSWERED" })
    expect(last).toMatchObject({ model: "small", text: expect.stringContaining("CARRY-ON") })
    expect(JSON.stringify(await session.messages())).toContain("ANSWERED")
  })

  test("the summariser reads the results themselves, and is asked for fixed sections", async () => {
    const session = await sessionOn(host, "talker")
    const since = host.provider.requests.length
    await session.say("hello")
    await session.say(
      "find the vendor's limit",
      reading(host, "vendor.md", filler("It allows 37 calls a minute.", 600)),
    )
    await talkUntil(session, (request) => !request.text.includes("37 calls") && request.text.includes("SIDE-SUMMARY"))
    const asked = sideRequests(host, since)
      .filter(isSummarizer)
      .map(({ text }) => text)
      .join("\n")
    expect(asked).toMatch(/<dcp-originals>[\s\S]*37 calls[\s\S]*## Goal[\s\S]*## What is open/)
  })

  test("a summary is written while the turns go on, and enters the view only with a batch", async () => {
    const held = gate({ text: "## Goal\nPREPARED" })
    const session = await sessionOn(host, "talker")
    let asked = 0
    host.provider.side = (request) => {
      asked++
      return held.step(request)
    }
    await approachLimit(session, 24_000)
    await held.reached
    expect((await session.say("meanwhile")).text).toContain("PROSE-0.")
    held.release()
    await talkUntil(session, has("PREPARED"), 1000)
    expect(asked).toBe(1)
    expect(rewrites(session.sent())).toBe(1)
  })

  test.runIf(version === 2)(
    "attachments that the host's compaction dropped do not come back with its tail",
    async () => {
      const session = await host.session()
      await session.say("start", printing(host, "RAW-A", 3000))
      const files = times(6, (n) => {
        writeFiles(host.project, { [`spec${n}.txt`]: filler(`SPEC-${n}`, 11_000) })
        return { url: pathToFileURL(join(host.project, `spec${n}.txt`)).href }
      })
      const last = await session.say(
        { text: "Implement these specs.", files },
        ...times(3, (n) => printing(host, `STEP-${n}`)),
      )
      expect(await compactions(session)).toBe(1)
      expect(last.text).toMatch(/Implement these specs[\s\S]*STEP-2/)
      expect(last.text).not.toContain("SPEC-")
    },
  )
})

describe.each(HOSTS)("a summary cut off at the output limit on $name", ({ start, version }) => {
  // opencode 1 names the reason itself. On opencode 2 it is read from the provider's own reply.
  test.each(version === 1 ? ["compatible"] : ["compatible", "anthropic", "responses", "gemini"])(
    "does not replace the good one, on the %s wire",
    async (wire) => {
      const host = await ownHost(start, { wire, dcp: { compress: { maxContextLimit: 20_000 } } })
      const session = await host.session()
      host.provider.side = { text: "## Goal\nInvoices are ROUNDED-HALF-UP." }
      await talkUntil(session, has("ROUNDED-HALF-UP"), 3000)
      host.provider.side = { text: "## Goal\nCUT-OFF at", cutOff: true }
      const { text } = await talkUntil(session, has("Assistant: line 0"), 3000)
      expect(text.match(/ROUNDED-HALF-UP|CUT-OFF/g)).toEqual(["ROUNDED-HALF-UP"])
    },
  )
})
