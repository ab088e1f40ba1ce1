import { expect, test } from "vitest"
import { createPlayer } from "./player.js"

const LINE = "const answer = computeTheAnswer()"
const results = { call_0: { tool: "read", output: `1: ${LINE}` }, call_1: { tool: "edit", output: "ok" } }
const read = { calls: [{ id: "call_0", tool: "read", args: {} }] }
const edit = { calls: [{ id: "call_1", tool: "edit", args: { oldString: LINE } }] }
const showing = (content: string) => ({ messages: [{ role: "tool", content }] })

test("an edit goes straight out while its lines are in view", () => {
  const player = createPlayer({ results })
  const answer = player.turn([read, edit])
  expect(["", LINE, LINE].map(showing).map(answer)).toEqual([read, edit, { text: "done" }])
  expect(player.counts).toEqual({ steps: 2, edits: 1, blind: 0 })
})

test("an edit whose lines were pruned waits for them to be fetched again", () => {
  const player = createPlayer({ results })
  const again = { calls: [{ id: "again1_call_0", tool: "read", args: {} }] }
  expect(["", "pruned", LINE].map(showing).map(player.turn([read, edit]))).toEqual([read, again, edit])
  expect(player.counts).toEqual({ steps: 2, edits: 1, blind: 1 })
})

test("only when told to, it compresses all but the last five steps, then takes its step", () => {
  const messages = [1, 2, 3, 4, 5, 6, 7].flatMap((step) => [
    { role: "assistant", tool_calls: [] },
    { role: "tool", content: `${"x".repeat(60_000)}\n[m000${step}]` },
  ])
  expect(createPlayer({ results }).turn([read])({ messages })).toEqual(read)

  const answer = createPlayer({ results }, { compress: true }).turn([read])
  const request = { messages }
  expect(answer(request).args.content).toMatchObject([{ startId: "m0001", endId: "m0002" }])
  expect(request).toHaveProperty("compresses", true)
  expect(answer({ messages })).toEqual(read)
})
