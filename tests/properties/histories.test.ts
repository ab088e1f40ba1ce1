import fc from "fast-check"
import { expect, test } from "vitest"
import { sum } from "../../lib/conversation/tokens.ts"
import { Journal } from "../../lib/ledger/journal.ts"
import { refFor } from "../../lib/ledger/ledger.ts"
import { render } from "../../lib/pipeline/render.ts"
import { loadHistory } from "../../lib/session/history.ts"
import { recall } from "../../lib/tools/recall.ts"
import { reading, runs } from "../support/memory/setup.js"
import { requestOf } from "../support/memory/wire.js"
import { createWorld } from "../support/memory/world.js"
import { takesTurns } from "../support/real/chat.js"
import { count, extendsPrefix, times } from "../support/script.js"
import { ACTIONS, history } from "./actions.js"
import { expectedOf, markerOf, rawText, textsOf } from "./oracle.js"

function expectView(request, { list, shown, isCovered, isStubbed, isShortened }) {
  const raw = rawText(request)
  const wrong = list.flatMap((message) => {
    const texts = [...message.texts.map(({ text }) => text), message.reasoning].map((text) => ({
      text,
      optional: isShortened(message),
    }))
    const results = message.calls.map((call) => ({ text: call.output, optional: isStubbed(message, call) }))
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

/** The view adds no user turn, and roles take turns wherever they do with no plugin. */
function expectTurns(request, plain) {
  const prompts = ({ messages }) => messages.filter(({ role }) => role === "user").length
  if (!takesTurns(plain.messages)) return
  expect(takesTurns(request.messages), request.messages.map(({ role }) => role).join(" ")).toBe(true)
  expect(prompts(request)).toBeLessThanOrEqual(prompts(plain))
}

/** Each message is recalled when it first leaves the view, and again after whatever renews ids or state. */
async function expectRecall(world, session, request, recalled) {
  const raw = rawText(request)
  for (const message of (await loadHistory(world.runtime, session.state)).all) {
    const originals = textsOf(message)
    const absent = originals.some((text) => markerOf(text) && !raw.includes(markerOf(text)))
    if (!absent || recalled.has(message.key)) continue
    recalled.add(message.key)
    // After an import, what a compaction took gets its ref with the first search.
    if (!session.ledger.messages.has(message.key)) await recall(world.runtime, session.state, { query: "x" })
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
      const moved = ["compact", "fork", "undo", "remove", "move"].includes(action.type)
      if (moved || action.type === "restart") recalled.clear()
      // The host asks the model only after a prompt, or after a tool result within a turn.
      const last = session.list().at(-1)
      const isAnswer = last.info.role === "assistant" && !last.parts.some(({ type }) => type === "tool")
      if (isAnswer || ["fork", "undo"].includes(action.type)) session.user("go on")

      const input = JSON.stringify(session.stored)
      const request = await session.request()
      expect(JSON.stringify(session.stored) === input, "the input is unchanged").toBe(true)
      const expected = expectedOf(session)
      expectView(request, expected)
      const { conversation, ledger, earlier, view } = session.state.lastGood
      expect(view, "the view is as if rendered from scratch").toEqual(render(conversation, ledger, { earlier }).view)
      expectTurns(request, requestOf(session.list(), world))
      await expectRecall(world, session, request, recalled)
      if (!moved && !session.ledger.requests.at(-1).forecast.cold && expected.decisions === before.decisions)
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

const CALL = { type: "call", calls: [{ tool: "bash", file: 0, size: 10, fails: false }], thinks: false }
const REPLY = { type: "reply", size: 10 }
const STOP = { type: "clock", step: "stop" }
const compress = (from, to) => ({ type: "compress", from, to, blocks: false })

/** Too rare for a short run to find. */
const RARE = {
  summaryInCompactionTail: [CALL, CALL, CALL, CALL, compress(307, 2), { type: "compact", keep: 5 }],
  twoPromptsAfterSummary: [REPLY, compress(319, 0), { type: "undo", at: 698 }, { type: "say", size: 10 }],
  promptRenamedAfterUndo: [
    { ...CALL, calls: [{ tool: "skill", file: 0, size: 400, fails: false }] },
    STOP,
    {
      type: "call",
      calls: [
        { tool: "bash", file: 0, size: 60, fails: false },
        { tool: "todowrite", file: 0, size: 1200, fails: false },
        { tool: "bash", file: 0, size: 1200, fails: false },
      ],
      thinks: true,
    },
    { type: "reply", size: 1200 },
    CALL,
    { type: "undo", at: 447 },
    compress(0, 0),
    { type: "clock", step: "back" },
    CALL,
    CALL,
  ],
  forkAfterUndoInOneMoment: [STOP, REPLY, { type: "undo", at: 37 }, compress(0, 383), { type: "fork", at: 546 }],
  importAfterCompactionInOneMoment: [
    STOP,
    CALL,
    compress(0, 241),
    { type: "compact", keep: 0 },
    { type: "move" },
    { type: "undo", at: 451 },
  ],
  undoInSessionFirstSeenCompacted: [
    { type: "compact", keep: 0 },
    { type: "moveOn" },
    { type: "move" },
    { type: "restore", block: 0 },
    compress(0, 58),
    { type: "compact", keep: 0 },
    { type: "fork", at: 104 },
  ],
  pinOfStepThatLostACallWhileCovered: [
    compress(0, 0),
    { ...CALL, calls: [...CALL.calls, ...CALL.calls] },
    { type: "say", size: 10 },
    { type: "fork", at: 962 },
    compress(0, 17),
    { type: "say", size: 10 },
    CALL,
    CALL,
    CALL,
    { type: "remove", at: 505, call: true },
    { type: "pin", message: 462 },
    CALL,
  ],
  copiesRenewedWhileCold: [CALL, { type: "compact", keep: 1 }, REPLY, { type: "batch" }],
  pinsLeaveLittleRoom: [
    { ...CALL, calls: [{ tool: "bash", file: 0, size: 1200, fails: false }] },
    { type: "reply", size: 1200 },
    CALL,
    CALL,
    { type: "pin", message: 1 },
    { type: "pin", message: 2 },
  ],
  littleRoomLeft: [{ type: "say", size: 1200 }, REPLY, { type: "compact", keep: 2 }, CALL, REPLY, REPLY, CALL],
}

test("after every step of a random history, the rules hold", { timeout: 0 }, async () => {
  const examples = Object.values(RARE).map((actions) => [actions, 4000])
  await fc.assert(fc.asyncProperty(history, fc.constantFrom(4000, 8000, 100_000), play), { ...runs(150), examples })
})

/** Compacts as the host does, once a request has reached its threshold. */
async function stepLikeHost(session, model, script) {
  if (session.requests.at(-1)?.tokens >= model.compactsAt) await session.compact()
  if (session.list().at(-1).info.summary) session.user("Continue.")
  return session.step(script)
}

const task = fc.record({
  window: fc.constantFrom(16_000, 24_000, 40_000),
  share: fc.integer({ min: 30, max: 85 }),
  files: fc.integer({ min: 3, max: 12 }),
})

test("after any history, a model that only fetches what it lacks finishes a task that fits the window", {
  timeout: 0,
}, async () => {
  const finishes = async (actions, { window, share, files }) => {
    const world = createWorld({ frame: 2000, window })
    try {
      let session = world.session()
      session.user("start")
      await session.request()
      for (const action of actions) session = (await ACTIONS[action.type](world, session, action)) ?? session
      session.model = "mock/m"
      session.user("Review the src folder for inconsistencies between modules.")
      const model = await world.host.model(session.model)
      // Pins outlast every compaction, so the task has only the room beside them.
      const { all } = await loadHistory(world.runtime, session.state)
      const pinned = sum(all, ({ key, tokens }) => (session.ledger.decisions.pins.has(key) ? tokens : 0))
      // A read costs about a tenth more than its text, for its line numbers.
      const tokens = ((model.compactsAt - 2000 - pinned) * share) / 100 / files / 1.1 - 60
      const fetch = ({ text }) => {
        const missing = times(files, (n) => n).find((n) => !text.includes(`SOURCE-${n}.`))
        return missing === undefined
          ? { text: "the review" }
          : reading(`/src/f${missing}.ts`, `SOURCE-${missing}.`, tokens)
      }
      let steps = 0
      while ((await stepLikeHost(session, model, fetch)).parts[0].type === "tool")
        expect(++steps).toBeLessThan(5 * files)
      expect(session.requests.at(-1).tokens).toBeLessThan(window)
    } finally {
      world.close()
    }
  }
  const examples = [
    [RARE.littleRoomLeft, { window: 16_000, share: 78, files: 3 }],
    // Just over opencode's threshold, and still within the window.
    [RARE.pinsLeaveLittleRoom, { window: 16_000, share: 104, files: 3 }],
  ]
  await fc.assert(fc.asyncProperty(history, task, finishes), { ...runs(100), examples })
})
