// What the plugin is told of each request, from which it corrects its model of the cache.
import { expect, test } from "vitest"
import type { Conversation } from "../../lib/conversation/message.ts"
import { readExport } from "../../lib/hosts/opencode1/export.ts"
import { recordedCounting } from "../../lib/replay/counting.ts"
import { Meter } from "../../lib/replay/meter.ts"
import { NO_PLUGIN, play } from "../../lib/replay/play.ts"
import { modelWith } from "../support/memory/world.js"
import { exportOf, reading } from "./sessions.ts"

const ENTRIES = [{ prompt: "Read." }, reading("a", 3000), reading("b", 3000), { ...reading("c", 3000), minutes: 90 }]

async function repliesOn(changes: object) {
  const exported = exportOf([...ENTRIES, { text: "Done." }])
  // What was recorded is of another view, and must not reach the plugin.
  exported.messages[1].info.tokens = { input: 0, output: 1, cache: { read: 7000, write: 1000 } }
  const recording = readExport(exported)
  let seen: Conversation = []
  const [meter, counting] = [new Meter(), recordedCounting(recording)]
  const forStep = (request) => {
    seen = request.conversation
    return NO_PLUGIN.forStep(request)
  }
  const { context } = await play(
    { recording, counting, reports: new Map(), model: (name) => modelWith({ name, ...changes }) },
    { viewer: { ...NO_PLUGIN, forStep }, meter },
  )
  return { sizes: context, replies: seen.flatMap(({ reply }) => reply ?? []) }
}

test("each reply has the simulated cache's reads and writes", async () => {
  const { sizes, replies } = await repliesOn({})
  expect(replies).toEqual([
    { model: "mock/m", input: sizes[0], cached: 0, written: sizes[0] },
    { model: "mock/m", input: sizes[1], cached: sizes[0], written: sizes[1] - sizes[0] },
    { model: "mock/m", input: sizes[2], cached: 0, written: sizes[2] },
  ])
})

test("a provider that charges nothing for writes counts none, and one with no cache counts no reads", async () => {
  const { sizes, replies } = await repliesOn({ prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 } })
  expect(replies[1]).toMatchObject({ cached: sizes[0], written: 0 })
  expect((await repliesOn({ cacheMinutes: 0 })).replies[1]).toMatchObject({ cached: 0, written: 0 })
})
