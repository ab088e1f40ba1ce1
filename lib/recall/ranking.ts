// Ranks the passages of many sessions, by BM25 over a scan of their bytes.

import { sum } from "../conversation/tokens.ts"
import { distinct } from "../text/values.ts"
import { MOST_WORDS } from "./search.ts"
import { type Packed, type SessionText, toSearchBytes } from "./session-text.ts"

export interface Ranked<Source> {
  source: Source
  passage: Packed
  /** What to show of it: the phrase, or the rarest of the words that it has. */
  term: string
}

/** BM25's usual constants: how soon repeats stop counting, and how much a long passage is marked down. */
const BM25 = { saturation: 1.2, lengthWeight: 0.75 }
/** What a term counts for inside a longer word, as "port" is in "import". */
const WITHIN_WORD = 0.05
/** Counting stops here, so that a huge log cannot take long. */
const MOST_COUNTED = 40

/** For each passage, how often it has a term. Under 1 if that is only ever part of a longer word. */
type Counts = Float32Array

/** Literal text, best first. Where the phrase occurs nowhere, its words are ranked. Among equals, the order stays. */
export function rank<Source extends { text: SessionText }>(
  query: string,
  sources: readonly Source[],
): Ranked<Source>[] {
  const phrase = query.trim()
  const exact = rankTerms([phrase], sources)
  const words = distinct(phrase.split(/\s+/).map((word) => word.replace(/^["'(]+|["')?!.,;:]+$/g, "") || word))
  return exact.length || words[0] === phrase ? exact : rankTerms(words.slice(0, MOST_WORDS), sources)
}

function rankTerms<Source extends { text: SessionText }>(
  terms: string[],
  sources: readonly Source[],
): Ranked<Source>[] {
  const total = sum(sources, ({ text }) => text.passages.length)
  const meanLength = sum(sources, ({ text }) => text.lowerCase.length) / total
  const weighed = terms
    .map((term) => {
      const counts: Counts = new Float32Array(total)
      const bytes = toSearchBytes(term)
      let offset = 0
      for (const { text } of bytes.length && !bytes.includes(0) ? sources : []) {
        countIn(text, bytes, counts.subarray(offset))
        offset += text.passages.length
      }
      const having = counts.reduce((all, count) => all + Math.min(1, count), 0)
      return { term, counts, weight: Math.log(1 + (total - having + 0.5) / (having + 0.5)) }
    })
    .sort((a, b) => a.weight - b.weight)

  const { saturation, lengthWeight } = BM25
  const matches: (Ranked<Source> & { score: number })[] = []
  let index = 0
  for (const source of sources) {
    for (const passage of source.text.passages) {
      const length = 1 - lengthWeight + (lengthWeight * (passage.end - passage.start)) / meanLength
      const match = { source, passage, term: "", score: 0 }
      for (const { term, counts, weight } of weighed) {
        const count = counts[index] ?? 0
        if (count >= 1 || (count && !match.term)) match.term = term
        match.score += (weight * count * (saturation + 1)) / (count + saturation * length)
      }
      if (match.term) matches.push(match)
      index++
    }
  }
  return matches.sort((a, b) => b.score - a.score)
}

const isLetterOrDigit = (byte = 0): boolean => (byte >= 48 && byte <= 57) || (byte >= 97 && byte <= 122)

function countIn({ lowerCase, passages }: SessionText, term: Buffer, counts: Counts): void {
  const [hasStart, hasEnd] = [isLetterOrDigit(term[0]), isLetterOrDigit(term.at(-1))]
  let at = lowerCase.indexOf(term)
  for (const [index, passage] of passages.entries()) {
    if (at < 0) return
    if (at >= passage.end) continue
    let whole = 0
    for (let seen = 1; at >= 0 && at < passage.end; seen++) {
      const isInside =
        (hasStart && isLetterOrDigit(lowerCase[at - 1])) || (hasEnd && isLetterOrDigit(lowerCase[at + term.length]))
      if (!isInside) whole++
      at = lowerCase.indexOf(term, seen < MOST_COUNTED ? at + term.length : passage.end)
    }
    counts[index] = whole || WITHIN_WORD
  }
}
