import { expect, test } from "vitest"
import { decodeNotice, decodeReply, decodeStatus, field } from "../../lib/tui/decode.ts"

const STATUS = {
  tokens: 1,
  limit: 2,
  sizes: [1],
  saved: { tokens: -5, usd: -0.1 },
  blocks: 0,
  stubs: 0,
  manual: false,
  off: false,
  compactionsAvoided: 0,
  refetches: 0,
}

test("a newer server's extra fields are passed over", () => {
  expect(decodeStatus({ ...STATUS, extra: true })).toEqual(STATUS)
  expect(decodeNotice({ sessionID: "s", text: "hi", level: "info" })).toEqual({ text: "hi", level: "info" })
})

test.each([undefined, null, "text", {}, { ...STATUS, sizes: [null] }])("%j is no status", (value) => {
  expect(decodeStatus(value)).toBeUndefined()
})

test("a reply from something else says what is wrong", () => {
  expect(() => decodeReply(field(null, "dcp"))).toThrow("does not run this version")
})
