import { expect, test } from "vitest"
import { Player } from "../../bench/player.ts"
import { readMessage } from "../../lib/hosts/reading/conversation.ts"

const LINE = "const answer = computeTheAnswer()"
const step = (id: string, tool: string, args: object, output: string) =>
  readMessage({ id, role: "assistant", time: 0, calls: [{ id, tool, input: args, output }] }, id, {})
const steps = [
  step("call_0", "read", {}, `1: ${LINE}`),
  step("call_1", "edit", { oldString: LINE, newString: "" }, "ok"),
]
const read = { text: "", calls: [{ id: "call_0", tool: "read", args: {} }] }
const edit = { text: "", calls: [{ id: "call_1", tool: "edit", args: { oldString: LINE, newString: "" } }] }
const showing = (content: string) => ({ messages: [{ role: "tool", content }] })

test("an edit goes straight out while its lines are in view", () => {
  const player = new Player()
  const answer = player.turn(steps)
  expect(["", LINE, LINE].map(showing).map(answer)).toEqual([read, edit, { text: "done" }])
  expect(player.needs.harm).toEqual({ steps: 0, starved: 0, edits: 1, blindEdits: 0 })
})

test("an edit whose lines were pruned waits for them to be fetched again", () => {
  const player = new Player()
  const again = { calls: [{ id: "again1_call_0", tool: "read", args: {} }] }
  expect(["", "pruned", LINE].map(showing).map(player.turn(steps))).toEqual([read, again, edit])
  expect(player.needs.harm).toEqual({ steps: 1, starved: 0, edits: 1, blindEdits: 1 })
})

test("only when told to, it compresses all but the last five steps, then takes its step", () => {
  const messages = [1, 2, 3, 4, 5, 6, 7].flatMap((step) => [
    { role: "assistant", tool_calls: [] },
    { role: "tool", content: `${"x".repeat(60_000)}\n[m000${step}]` },
  ])
  expect(new Player().turn(steps)({ messages })).toEqual(read)

  const answer = new Player({ compress: true }).turn(steps)
  const request = { messages }
  expect(answer(request).calls[0].args.content).toMatchObject([{ startId: "m0001", endId: "m0002" }])
  expect(request).toHaveProperty("compresses", true)
  expect(answer({ messages })).toEqual(read)
})
