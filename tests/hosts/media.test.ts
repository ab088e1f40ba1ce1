// Images and documents, against what providers take and bill.
import { describe, expect, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { noisePng } from "../support/real/png.js"
import { journalEntries, reading, sessionOn, sharedHost } from "../support/real/stage.js"
import { times } from "../support/script.js"

describe.each(HOSTS)("media on $name", ({ start, version }) => {
  const host = sharedHost(start, { models: { capped: { maxImages: 4 }, "gemini-3-pro": { window: 1_048_576 } } })
  const slides = (name) => ({ calls: times(3, (n) => reading(host, `${name}${n}.png`, noisePng(8))) })

  test("after one refusal for too many images the oldest go, also after a restart", async () => {
    const session = await sessionOn(host, "capped")
    const last = await session.say("check the slides", slides("a"), slides("b"))
    // Only opencode 2 lets a plugin have the refused request made again.
    expect(last.images).toBe(version === 2 ? 3 : 6)
    await host.restart()
    const next = await session.say("what is left?")
    expect(next.images).toBe(3)
    expect(next.text.match(/dcp pruned [^\n]*\/(\w+)\.png/g).map((stub) => stub.slice(-6))).toEqual([
      "a0.png",
      "a1.png",
      "a2.png",
    ])
    expect((await session.say("and these", slides("c"), slides("d"))).images).toBe(3)
    expect(session.sent().filter(({ tooManyImages }) => tooManyImages)).toHaveLength(1)
  })

  test("a PDF of 450 pages reaches Gemini, and counts as Gemini bills it", async () => {
    const pdf = `%PDF-1.4\n${times(450, (n) => `${n + 1} 0 obj <</Type /Page>> endobj\n`).join("")}%%EOF`
    const session = await sessionOn(host, "gemini-3-pro")
    const last = await session.say("what does the manual say?", reading(host, "manual.pdf", pdf))
    expect(JSON.stringify(last.body)).toContain(btoa(pdf))
    const { request } = journalEntries(host, session).findLast(({ type }) => type === "request")
    expect(request.view / (450 * 560)).toBeCloseTo(1, 2)
  })
})
