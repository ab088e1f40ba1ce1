import { expect, test } from "vitest"
import { CACHES, bill as totals } from "../../bench/measure.ts"

const bill = (requests, model) => totals(requests, model).usd * 1e6

/** Each message is 100 tokens as JSON, and so is the frame. */
function request(names: string[], more = {}) {
  const messages = ["s".repeat(391), ...names.map((name) => ({ role: "user", content: name.padEnd(372) }))]
  return { main: true, body: {}, messages, tokens: 100 * messages.length, output: 10, ...more }
}
const thirty = Array.from({ length: 30 }, (_, index) => `message ${index}`)
const costOfSecond = (second: object, cache: object) =>
  Math.round(bill([request(thirty), second], cache) - bill([request(thirty)], cache))

test("a first request is all written, and an appended one reads what came before", () => {
  expect(bill([request(thirty)], CACHES.breakpoint)).toBeCloseTo(3100 * 1.25)
  expect(costOfSecond(request([...thirty, "new"]), CACHES.breakpoint)).toBe(310 + 125)
})

test("an edit past the lookback rewrites every message under breakpoints, and only the rest under a prefix cache", () => {
  const edited = request(thirty.with(5, "edited"))
  expect(costOfSecond(edited, CACHES.breakpoint)).toBe(10 + 3000 * 1.25)
  expect(costOfSecond(edited, CACHES.prefix)).toBe(60 + 2500)
})

test("an edit within the lookback keeps all up to the end of an earlier request", () => {
  const earlier = [request(thirty.slice(0, 26)), request(thirty)]
  const edited = request(thirty.with(28, "edited"))
  expect(Math.round(bill([...earlier, edited], CACHES.breakpoint) - bill(earlier, CACHES.breakpoint))).toBe(270 + 500)
})

test("the lookback counts content blocks, and parallel results are one", () => {
  const cachedAfter = (added: object[]): number => {
    const next = request(thirty)
    next.messages.push(...added)
    const size = 3100 + added.reduce((total, one) => total + JSON.stringify(one).length / 4, 0)
    return Math.round((size * 1.25 - costOfSecond(next, CACHES.breakpoint)) / 1.15)
  }
  const call = { role: "assistant", content: "Reading.", tool_calls: [] }
  expect(cachedAfter([call, ...Array(30).fill({ role: "tool", content: "" })])).toBeCloseTo(3100)
  expect(cachedAfter(Array(7).fill(call))).toBeCloseTo(100)
})

test("output is billed for side requests only", () => {
  expect(costOfSecond(request(thirty), CACHES.prefix)).toBe(310)
  expect(costOfSecond(request(thirty, { main: false }), CACHES.prefix)).toBe(3100 + 50)
})
