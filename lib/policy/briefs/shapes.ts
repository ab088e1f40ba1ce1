// What a text is, by its shape. Nothing here depends on its language.

import { sum } from "../../conversation/tokens.ts"
import { oneLine } from "../../text/clip.ts"
import { LEAST_LIST_ITEMS, PROSE } from "../tuning.ts"

/** A longer text shows its shape within this many characters. */
const SAMPLED = 20_000

/** As it reads: without a read's line numbers, and with the escapes of JSON undone. */
const linesOf = (text: string): string[] =>
  text
    .slice(0, SAMPLED)
    .split(/\r?\n|\\r\\n|\\n/)
    .map((line) => line.replace(/^\d+: /, ""))

/** Six words in a row, or eight characters of a script that has no spaces. */
const SENTENCE =
  /(?:[\p{L}\p{M}'’]{1,24},? ){5}\p{L}[^"{};=]*|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}，、ー]{8,}[^"]*/gu

/** Written for a reader, as a ticket is, unlike code, a log or a table. */
export function isProse(text: string): boolean {
  const lines = linesOf(text)
  const inSentences = sum(lines, (line) => sum(line.match(SENTENCE) ?? [], ({ length }) => length))
  return inSentences >= PROSE.leastLength && inSentences >= sum(lines, ({ length }) => length) * PROSE.leastShare
}

const count = (text: string, pattern: RegExp): number => linesOf(text).filter((line) => pattern.test(line)).length

/** "1.", "### 2)", "**Phase 3:**" or "第4阶段：". */
const NUMBERED_ITEM = /^[\s#*>|-]{0,8}(?:\p{L}{1,12} ?)?[\d一二三四五六七八九]{1,2}\p{L}{0,3}(?:[.)、:：|]|\s[—–|-])/u

export const isNumbered = (text: string): boolean => count(text, NUMBERED_ITEM) >= LEAST_LIST_ITEMS

export const isList = (text: string): boolean =>
  isNumbered(text) || count(text, /^\s*(?:[-*•]|#{2,4}) /) >= LEAST_LIST_ITEMS

export const hasOpenBoxes = (text: string): boolean => count(text, /^\s*[-*] \[ \]/) > 0

/** Its own title, or else its first heading or line of words. */
export function titleOf(text: string): string {
  const lines = linesOf(text).filter((line) => /\p{L}{2}/u.test(line) && !line.startsWith("<"))
  const title =
    /"(?:title|summary)":\s*"([^"]+)"/.exec(text.slice(0, SAMPLED))?.[1] ??
    lines.slice(0, 5).find((line) => line.startsWith("#")) ??
    lines[0]
  return oneLine(title?.replace(/^#+/, "") ?? "", 80)
}
