// When a summary is asked for on top of the cached prefix. tests/hosts has the request itself.
import { expect, test } from "vitest"
import { isShown } from "../../lib/pipeline/view.ts"
import { noteSent } from "../../lib/session/prefix-summary.ts"
import { setUp } from "../support/memory/setup.js"
import { filler } from "../support/script.js"

/** Talks until a summary is in view, on a host that can repeat a request. Returns the calls on the prefix. */
async function discuss({ options = {}, before = (_world, _session) => {}, reply = "## Goal\nON-PREFIX" } = {}) {
  const { world, session } = setUp({ window: 64_000, ...options })
  const calls = []
  for (let n = 0; !session.requests.at(-1)?.text.includes("<dcp-summary"); n++) {
    expect(n).toBeLessThan(40)
    await before(world, session)
    const { view } = await session.say(`topic ${n}`, { text: filler(`PROSE-${n}.`, 3000) })
    await session.state.preparing?.done
    const upTo =
      (length) =>
      async ({ prompt }) => {
        calls.push({ prompt, items: view.slice(0, length) })
        return { text: reply }
      }
    noteSent(session.state, view, { frame: "same", upTo })
  }
  return { calls, records: world.completions, last: session.requests.at(-1) }
}

const dearReads = { input: 3, output: 15, cacheRead: 2.4, cacheWrite: 3 }

test.each([
  [
    "the cache has expired",
    { options: { dcp: { provider: { cacheMinutes: 5 } } }, before: (world) => world.pause(10) },
  ],
  ["the provider reports no reads", { before: (world) => Object.assign(world, { cached: () => 0 }) }],
  ["a read costs nearly as much as new input", { options: { prices: dearReads } }],
  ["the user chose another summariser", { options: { dcp: { summarizer: { model: "mock/cheap" } } } }],
])("the record is sent where %s", async (_, setting) => {
  const { calls, records, last } = await discuss(setting)
  expect(calls).toEqual([])
  expect(records).not.toEqual([])
  expect(last.text).toContain("MODEL-SUMMARY")
})

test("with a warm cache no record is sent, and what stays in view is named as no part of the stretch", async () => {
  const pin = (_, session) => session.stored.length === 6 && session.command("pin m0003")
  const { calls, records, last } = await discuss({ before: pin })
  expect(records).toEqual([])
  expect(last.text).toContain("ON-PREFIX")
  const [{ prompt, items }] = calls
  const inView = new Set(last.view.filter(isShown).map(({ message }) => message.key))
  const staying = items.filter(({ message }) => inView.has(message.key)).map(({ trailer }) => trailer.match(/m\d+/)[0])
  expect(staying).toContain("m0003")
  expect(prompt).toContain(`no part of the record: ${staying.join("; ")}.`)
  expect(prompt).not.toContain("PROSE-")
})

test("a reply that is no summary is not used", async () => {
  const { calls, last } = await discuss({ reply: "Sure! What would you like to do next?" })
  expect(calls).toHaveLength(1)
  expect(last.text).toContain("MODEL-SUMMARY")
  expect(last.text).not.toContain("Sure!")
})
