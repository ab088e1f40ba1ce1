import { expect, test } from "vitest"
import { bill, CACHES } from "../../bench/billing.ts"

/** Each message is 100 tokens as JSON, and so is the frame. */
function request(names: string[], more = {}) {
  const messages = ["s".repeat(391), ...names.map((name) => name.padEnd(398))]
  return { main: true, body: { messages }, tokens: 100 * messages.length, output: 10, ...more }
}
const thirty = Array.from({ length: 30 }, (_, index) => `message ${index}`)
const costOfSecond = (second: object, cache: object) =>
  Math.round(bill([request(thirty), second], cache) - bill([request(thirty)], cache))

test("a first request is all written, and an appended one reads what came before", () => {
  expect(bill([request(thirty)], CACHES.breakpoint)).toBe(3100 * 1.25)
  expect(costOfSecond(request([...thirty, "new"]), CACHES.breakpoint)).toBe(310 + 125)
})

test("an edit past the lookback rewrites every message under breakpoints, and only the rest under a prefix cache", () => {
  const edited = request(thirty.with(5, "edited"))
  expect(costOfSecond(edited, CACHES.breakpoint)).toBe(10 + 3000 * 1.25)
  expect(costOfSecond(edited, CACHES.prefix)).toBe(60 + 2500)
})

test("an edit within the lookback keeps what precedes it", () => {
  expect(costOfSecond(request(thirty.with(28, "edited")), CACHES.breakpoint)).toBe(290 + 250)
})

test("output is billed for compress calls and side requests only", () => {
  expect(costOfSecond(request(thirty), CACHES.prefix)).toBe(310)
  expect(costOfSecond(request(thirty, { compresses: true }), CACHES.prefix)).toBe(310 + 50)
  expect(costOfSecond(request(thirty, { main: false }), CACHES.prefix)).toBe(3100 + 50)
})
