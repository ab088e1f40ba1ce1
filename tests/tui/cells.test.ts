import fc from "fast-check"
import { expect, test } from "vitest"
import { cellWidth, fitTo, wrap } from "../../lib/tui/cells.ts"

const anyText = fc.string({ unit: fc.constantFrom("a", "word", " ", "\n", "\t", "語", "🎉", "x\u0301"), maxLength: 80 })
const anyWidth = fc.integer({ min: 3, max: 40 })

test.each([
  ["plain", 5],
  ["日本語", 6],
  ["한글", 4],
  ["e\u0301", 1],
  ["👨‍👩‍👧", 2],
])("%s takes %i cells", (text, cells) => {
  expect(cellWidth(text)).toBe(cells)
})

test("fitTo pads, or cuts between characters", () => {
  expect(fitTo("abc", 5)).toBe("abc  ")
  expect(fitTo("abcdefg", 5)).toBe("abcd…")
  expect(fitTo("日本語です", 6)).toBe("日本… ")
})

test("wrap breaks between words, and keeps blank lines and indentation", () => {
  expect(wrap("one two three\n\n\t- four", 9)).toEqual(["one two", "three", "", "  - four"])
})

test("wrap splits a word that is wider than a row", () => {
  expect(wrap("see abcdefghij k", 4)).toEqual(["see", "abcd", "efgh", "ij k"])
})

test("wrap never overflows and loses only white space", () => {
  fc.assert(
    fc.property(anyText, anyWidth, (text, width) => {
      const rows = wrap(text, width)
      expect(Math.max(...rows.map(cellWidth))).toBeLessThanOrEqual(width)
      expect(rows.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""))
    }),
  )
})
