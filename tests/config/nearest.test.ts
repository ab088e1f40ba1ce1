import { expect, test } from "vitest"
import { nearest } from "../../lib/config/nearest.ts"

const WORDS = ["context", "stats", "compress", "decompress", "pin", "unpin"]

test.each([
  ["stast", "stats"],
  ["CONTEXT", "context"],
  ["de-compres", "decompress"],
  ["decomp", "decompress"],
  ["pn", "pin"],
  ["banana", undefined],
  ["", undefined],
])("%j suggests %s", (word, expected) => {
  expect(nearest(word, WORDS)).toBe(expected)
})
