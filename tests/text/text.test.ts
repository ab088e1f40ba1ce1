import fc from "fast-check"
import { expect, test } from "vitest"
import { clip, clipMiddle, oneLine, printable } from "../../lib/text/clip.ts"
import { formatMoney, formatTokens } from "../../lib/text/format.ts"
import { paginate } from "../../lib/text/pages.ts"
import { matchesName, matchesPath } from "../../lib/text/wildcard.ts"
import { runs } from "../support/memory/setup.js"

test.each([
  ["secrets", "C:\\repo\\secrets\\key.txt", true],
  ["**/secrets/**", "C:\\repo\\secrets\\a\\key.txt", true],
  ["src\\*.ts", "/repo/src/a.ts", true],
  ["src/*.ts", "/repo/src/deep/a.ts", false],
  ["/repo/src/**/a.?s", "/repo/src/a.ts", true],
  ["/src/**", "/repo/src/a.ts", false],
  ["app/[id].tsx", "/repo/app/[id].tsx", true],
  ["*.env", "/repo/.env", true],
  ["", "/repo/a", false],
])("whether the glob %s matches %s: %s", (pattern, path, expected) => {
  expect(matchesPath(pattern, path)).toBe(expected)
})

test("a wildcard matches what its regular expression would", () => {
  const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 })
  const agrees = (pattern, name) => {
    const regex = new RegExp(`^${pattern.replaceAll("*", ".*").replaceAll("?", ".")}$`)
    expect(matchesName(pattern, name)).toBe(regex.test(name))
  }
  fc.assert(fc.property(word("ab*?"), word("ab"), agrees), runs(1000))
})

test("a pattern that would hang a regular expression comes to an end", () => {
  expect(matchesName(`${"*a".repeat(60)}b`, "a".repeat(2000))).toBe(false)
  expect(matchesPath(`${"**/a/".repeat(60)}b`, "a/".repeat(1000))).toBe(false)
})

test("pages join up to the text, and each passes the hosts' limits whole", () => {
  const piece = fc.tuple(fc.constantFrom("\n", "x", "語", "😀", "a line of text\n"), fc.nat(20_000))
  const holds = (pieces) => {
    const text = pieces.map(([unit, count]) => unit.repeat(count)).join("")
    const pages = paginate(text)
    expect(pages.join("") === text).toBe(true)
    const fits = (page) => page.isWellFormed() && Buffer.byteLength(page) < 50_000 && page.split("\n").length < 1900
    expect(pages.every(fits)).toBe(true)
  }
  fc.assert(fc.property(fc.array(piece, { maxLength: 4 }), holds), runs(100))
})

test("clipping never splits a character", () => {
  for (const length of [5, 6, 7, 8]) {
    expect([clip, clipMiddle, oneLine].every((cut) => cut("😀".repeat(40), length).isWellFormed())).toBe(true)
  }
})

test("control characters cannot reach a terminal", () => {
  expect(printable("a\u001b[2Jb\u0007\u009b\r\u202ec\n\td")).toBe("a[2Jbc\n\td")
  expect(oneLine("a\n\u001b]0;x\u0007 b", 20)).toBe("a ]0;x b")
})

test("sizes and money", () => {
  expect([12, 999.6, -12_345, 2_500_000].map(formatTokens)).toEqual(["12", "1.0K", "-12.3K", "2.50M"])
  expect([0, 0.0042, -1.5].map(formatMoney)).toEqual(["$0.00", "$0.0042", "-$1.50"])
})
