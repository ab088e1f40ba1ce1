// Tells a summary from a refusal or from chatter, in any language. A bad summary would replace a good one, which does
// more harm than a failed call.

import type { SummarizerInput } from "../prompts.ts"
import { distinct } from "../text/values.ts"

/** Words long enough to say something of their subject, names, and pairs of characters in scripts with no spaces. */
const TERM =
  /(?=([\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]{2})).|[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Devanagari}\p{M}\d_]{5,}/gu
/** A summary in free form shares at least this many terms with its source, and they are this share of its own. */
const SHARED = { terms: 2, share: 0.3 }
/** A reply under this many characters could share a few by chance, so only those that the source has this often count. */
const SHORT_REPLY = { length: 400, recurring: 2 }
/** An update that is under this share of the previous summary's length must show that it builds on it. */
const SHRUNKEN_SHARE = 0.25

const termsIn = (text: string): string[] => [...text.toLowerCase().matchAll(TERM)].map(([word, pair]) => pair ?? word)

const headingsIn = (text: string): string[] => text.match(/^#{1,4} \S.*\n+(?=\S)/gm) ?? []

/** A model that refuses or chats does not open with a section, such as "## Goal" or a "GOAL:" that it was asked for. */
function opensWithSection(reply: string, instructions: string): boolean {
  const opening = reply.split(/\n+/, 2)
  const labels = opening.flatMap((line) => /^\W*(\p{L}[\p{L} ]{2,30}?)\W*(?::|$)/u.exec(line)?.[1] ?? [])
  const isAskedFor = (label: string): boolean => instructions.includes(label) && reply.length > 2 * label.length
  return labels.some(isAskedFor) || opening.some((line) => headingsIn(reply)[0]?.startsWith(line))
}

/** `instructions` are those that the model was given, which may be the user's own. */
export function isSummary(
  reply: string,
  { previous, record, originals }: SummarizerInput,
  instructions: string,
): boolean {
  const terms = distinct(termsIn(reply))
  const known = new Set(termsIn(previous))
  const hasShrunk = headingsIn(previous).length > 1 && reply.length < previous.length * SHRUNKEN_SHARE
  if (hasShrunk && !terms.some((term) => known.has(term))) return false
  if (opensWithSection(reply, instructions)) return true
  const isOnlyAQuestion = /[?？]$/.test(reply) && !/^\s*[-*#\d]/m.test(reply)
  if (isOnlyAQuestion) return false

  const counts = new Map<string, number>()
  for (const term of termsIn(`${record}\n${originals}`)) counts.set(term, (counts.get(term) ?? 0) + 1)
  const often = reply.length < SHORT_REPLY.length ? SHORT_REPLY.recurring : 1
  const shared = terms.filter((term) => known.has(term) || (counts.get(term) ?? 0) >= often)
  return shared.length >= Math.max(SHARED.terms, terms.length * SHARED.share)
}
