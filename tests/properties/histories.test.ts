import fc from "fast-check"
import { expect, test } from "vitest"
import { read } from "../../lib/hosts/opencode1/read.ts"
import { Journal } from "../../lib/ledger/journal.ts"
import { refFor } from "../../lib/ledger/ledger.ts"
import { recall } from "../../lib/tools/recall.ts"
import { runs } from "../support/memory/setup.js"
import { createWorld } from "../support/memory/world.js"
import { count, extendsPrefix } from "../support/script.js"
import { ACTIONS, history } from "./actions.js"
import { expectedOf, markerOf, rawText, textsOf } from "./oracle.js"

function expectView(request, { list, shown, isCovered, isStubbed }) {
  const raw = rawText(request)
  const wrong = list.flatMap((message) => {
    const texts = [...message.texts, message.reasoning].map((text) => ({ text, optional: false }))
    const results = message.calls.map(({ output }, index) => ({ text: output, optional: isStubbed(message, index) }))
    return [...texts, ...results].filter(({ text, optional }) => {
      const marker = markerOf(text)
      return marker && (isCovered(message) ? raw.includes(marker) : !optional && !raw.includes(marker))
    })
  })
  expect(
    wrong.map(({ text }) => markerOf(text)),
    "leaked, or missing with no summary",
  ).toEqual([])

  const { text } = request
  const ids = [...text.matchAll(/<dcp-summary id="b(\d+)"/g)].map((match) => Number(match[1]))
  expect(ids.sort((a, b) => a - b)).toEqual(shown.map(({ id }) => id))
  for (const { summary } of shown.filter(({ origin }) => origin === "model")) expect(count(text, summary)).toBe(1)
  expect(request.invalid).toBeUndefined()
}

/** Each message is recalled when it first leaves the view, and again after whatever renews ids or state. */
async function expectRecall(world, session, request, recalled) {
  const raw = rawText(request)
  for (const message of read(session.stored).conversation) {
    const originals = textsOf(message)
    const absent = originals.some((text) => markerOf(text) && !raw.includes(markerOf(text)))
    if (!absent || recalled.has(message.key)) continue
    recalled.add(message.key)
    const { text } = await recall(world.runtime, session.state, { ref: refFor(session.ledger, message) })
    expect(originals.filter((original) => !text.includes(original))).toEqual([])
  }
}

async function play(actions, maxContextLimit) {
  const world = createWorld({
    frame: 500,
    dcp: { protectLastN: 2, compress: { minContextLimit: 0, maxContextLimit, nudgeFrequency: 2 } },
  })
  try {
    let session = world.session()
    session.user("start")
    const recalled = new Set()
    let before = { request: await session.request(), decisions: 0 }
    for (const action of actions) {
      session = (await ACTIONS[action.type](world, session, action)) ?? session
      const moved = ["compact", "fork", "undo"].includes(action.type)
      if (moved || action.type === "restart") recalled.clear()
      // The host asks the model only after a prompt or a tool result.
      const last = session.list().at(-1)
      if (last.info.role === "assistant" && !last.parts.some(({ type }) => type === "tool")) session.user("go on")

      const input = JSON.stringify(session.stored)
      const request = await session.request()
      expect(JSON.stringify(session.stored) === input, "the input is unchanged").toBe(true)
      const expected = expectedOf(session)
      expectView(request, expected)
      await expectRecall(world, session, request, recalled)
      if (!moved && expected.decisions === before.decisions)
        expect(extendsPrefix(before.request, request), "the prefix holds").toBe(true)
      const fresh = new Journal(session.state.journal.path)
      fresh.refresh()
      expect(session.state.ledger).toStrictEqual(fresh.ledger)
      before = { request, decisions: expected.decisions }
    }
    expect(world.notices.filter(({ text }) => text.includes("paused"))).toEqual([])
  } finally {
    world.close()
  }
}

test("after every step of a random history, the rules hold", { timeout: 0 }, async () => {
  await fc.assert(fc.asyncProperty(history, fc.constantFrom(4000, 8000, 100_000), play), runs(300))
})
