// opencode 2's two other ways to compact: ahead of need, and by the provider.
import { describe, expect, onTestFinished, test } from "vitest"
import { HOSTS } from "../support/real/index.js"
import { compactions, dcp, eventually, ownHost, printing, sideRequests, turn } from "../support/real/stage.js"
import { responses } from "../support/real/wires/responses.js"
import { compressing, lastText, recalling } from "../support/script.js"

const { start } = HOSTS[1]

test("a summary that was written in the background is used, and all that it took can be recalled", async () => {
  const host = await ownHost(start, { config: { experimental: { background_compaction: true } } })
  const session = await host.session()
  const counting = (input: number) =>
    Object.assign(host.provider, { usage: ({ tokens }) => ({ input: input || tokens }) })
  for (const name of ["A", "B"]) await turn(host, session, name)
  counting(150_000)
  await session.say("nearly full")
  await eventually(() => expect(sideRequests(host)).toHaveLength(1))

  counting(175_000)
  const after = await session.say("ASK-C", printing(host, "RAW-C", 2000), () => counting(0) && { text: "done" })
  expect([await compactions(session), sideRequests(host).length]).toEqual([1, 1])
  expect(after.text).toMatch(/SIDE-SUMMARY[\s\S]*ASK-C/)
  for (const query of ["RAW-A", "RAW-C"]) {
    expect(lastText(await session.say("what was it?", recalling({ query })))).toMatch(new RegExp(`^Found[^]*${query}`))
  }
})

describe("a provider's own compaction", () => {
  const isTrigger = ({ input }) => input.at(-1).type === "compaction_trigger"

  /** Teaches the Responses wire to compact, for this test. */
  function compactingWire(): void {
    const plain = { ...responses }
    onTestFinished(() => void Object.assign(responses, plain))
    const withoutCompaction = (body) => ({
      ...body,
      tools: isTrigger(body) ? [] : body.tools,
      input: body.input.filter(({ type = "" }) => !type.startsWith("compaction")),
    })
    responses.read = (body) => plain.read(withoutCompaction(body))
    responses.check = (request, issued) => (isTrigger(request.body) ? undefined : plain.check(request, issued))
    responses.stream = (reply, request, issued) => {
      if (!isTrigger(request.body)) return plain.stream(reply, request, issued)
      const item = { type: "compaction", id: "cmp_1", encrypted_content: "OPAQUE" }
      return {
        content: [
          { type: "response.created", response: { id: "c" } },
          { type: "response.output_item.done", output_index: 0, item },
        ],
        ending: [{ type: "response.completed", response: { id: "c", status: "completed", output: [item] } }],
      }
    }
  }

  test("is passed over by another model, and what was pruned before it stays so, in a fork too", async () => {
    compactingWire()
    const models = { native: { settings: { compaction: { type: "native" } } } }
    const host = await ownHost(start, { wire: "responses", models })
    const session = await host.session()
    const markers = ({ text }) => text.match(/(RAW|SUMMARY)-[A-D]\b/g)
    // The first stretch ends at a compaction of the host's own, which keeps its tail.
    await turn(host, session, "A")
    await session.say("go", printing(host, "RAW-B", 200), compressing("RAW-B", "RAW-B", "SUMMARY-B"))
    await session.compact()
    await session.use({ model: "native" })
    await turn(host, session, "C")
    await dcp(host, session, "sweep")
    const before = markers(await turn(host, session, "D"))
    expect(before.slice(-2)).toEqual(["SUMMARY-B", "RAW-D"])
    await session.compact()
    expect(JSON.stringify((await session.say("after")).body)).toContain("OPAQUE")

    const fork = await session.fork()
    for (const one of [session, fork]) {
      await one.use({ model: host.modelID })
      expect(markers(await one.say("on another model"))).toEqual(before)
      await dcp(host, one, "sweep 1")
      expect(markers(await one.say("again"))).toEqual(before.slice(0, -1))
    }
  })
})
