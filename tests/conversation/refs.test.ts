import { expect, test } from "vitest"
import { callRef, messageRef, parseRef } from "../../lib/conversation/refs.ts"
import { readConversation } from "../../lib/hosts/reading/conversation.ts"

test("a ref has at least four digits and no upper limit", () => {
  expect([messageRef(7), messageRef(10_050), callRef(42, 1, 3), callRef(42, 0, 1)]).toEqual([
    "m0007",
    "m10050",
    "m0042.2",
    "m0042",
  ])
})

test.each([
  [" M0042 ", { kind: "message", message: 42 }],
  ["[m0042.2]", { kind: "message", message: 42, call: 2 }],
  [42, { kind: "message", message: 42 }],
  ["<dcp-message-id>m0042</dcp-message-id>", { kind: "message", message: 42 }],
  ["(b3)", { kind: "block", block: 3 }],
  ["{block_3}", { kind: "block", block: 3 }],
  ["b3.1", undefined],
  ["start", undefined],
  [null, undefined],
])("%j reads as %j", (text, ref) => {
  expect(parseRef(text)).toEqual(ref)
})

test("keys do not depend on ids, and differ for messages of the same millisecond", () => {
  const keys = (prefix) =>
    readConversation(
      [1, 2, 3].map((n) => ({ id: prefix + n, role: "user", time: 5 })),
      {},
    ).map(({ key }) => key)
  expect(keys("msg")).toEqual(keys("fork"))
  expect(new Set(keys("msg")).size).toBe(3)
})
