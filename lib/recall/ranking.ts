// The one ranking, for this session, other sessions and tools: BM25 over a scan of their bytes.
//
// A project can have 100 MB of text, too much to invert in the time that a search may take. A scan is quick enough, and
// finds any literal text, where a search library finds only the words that its tokenizer made.

import { sum } from "../conversation/tokens.ts"

export interface Rankable {
  text: string
  /** What follows `text`, and only says what was being looked for. */
  asking?: string
}

/** Some texts in lower case, end to end, and the offsets at which each one's asking begins and at which it ends. */
export interface Index {
  bytes: Buffer
  askings: Uint32Array
  ends: Uint32Array
}

export interface Match<Source> {
  source: Source
  /** Which of the source's texts it is. */
  position: number
  score: number
  /** The words that it says itself: whole, and outside its asking. */
  says: string[]
  /** It has every word, if only in passing. */
  hasAll: boolean
}

/** BM25's usual constants: how soon repeats stop counting, and how much a long text is marked down. */
const BM25 = { saturation: 1.2, lengthWeight: 0.75 }
/** What a term counts for in passing: in an asking, or inside a longer word, as "port" is in "import". */
const IN_PASSING = 0.01
/** Counting stops here, so that a huge log cannot take long. */
export const MOST_COUNTED = 40

/** `toLowerCase` alone gives a sigma two forms, by its place in the word. */
const lowerCase = (text: string): string => text.toLowerCase().replaceAll("ς", "σ")

export function createIndex(texts: readonly Rankable[]): Index {
  const pieces = texts.flatMap(({ text, asking = "" }) => [lowerCase(text), lowerCase(asking)])
  // A line break stays after each piece, so that no word runs on into the next.
  const bytes = Buffer.alloc(
    sum(pieces, (piece) => Buffer.byteLength(piece) + 1),
    "\n",
  )
  let end = 0
  const offsets = Uint32Array.from(pieces, (piece) => {
    end += bytes.write(piece, end) + 1
    return end
  })
  return { bytes, askings: offsets.filter((_, at) => at % 2 === 0), ends: offsets.filter((_, at) => at % 2 === 1) }
}

/**
 * The texts that have any of the words, in the order given, and the words by their weight, the rarest first. The
 * `phrase` counts as one more word, so that a text which has it gains, and one which lacks it is still found.
 */
export function rank<Source extends { index: Index }>(
  sources: readonly Source[],
  words: readonly string[],
  phrase?: string,
): { matches: Match<Source>[]; weights: Map<string, number> } {
  const total = sum(sources, ({ index }) => index.ends.length)
  const meanLength = sum(sources, ({ index }) => index.bytes.length) / total
  const terms = [...words, ...(phrase ? [phrase] : [])].map((term) => {
    const counts = sources.map(({ index }) => countIn(index, Buffer.from(lowerCase(term))))
    const having = sum(counts, (some) => sum(some, (count) => Math.min(1, count)))
    return { term, counts, weight: Math.log(1 + (total - having + 0.5) / (having + 0.5)) }
  })

  const { saturation, lengthWeight } = BM25
  const matches: Match<Source>[] = []
  for (const [sourceAt, source] of sources.entries()) {
    const { ends } = source.index
    for (const [position, end] of ends.entries()) {
      const length = 1 - lengthWeight + (lengthWeight * (end - (ends[position - 1] ?? 0))) / meanLength
      const match: Match<Source> = { source, position, score: 0, says: [], hasAll: true }
      for (const { term, counts, weight } of terms) {
        const count = counts[sourceAt]?.[position] ?? 0
        match.score += weight * (count < 1 ? count : (count * (saturation + 1)) / (count + saturation * length))
        if (term === phrase) continue
        if (count >= 1) match.says.push(term)
        if (!count) match.hasAll = false
      }
      if (match.score) matches.push(match)
    }
  }
  terms.sort((a, b) => b.weight - a.weight)
  return { matches, weights: new Map(terms.map(({ term, weight }) => [term, weight])) }
}

const isLetterOrDigit = (byte = 0): boolean => (byte >= 48 && byte <= 57) || (byte >= 97 && byte <= 122)

/** For each text, how often it has the term. Under 1 if that is only ever in passing. */
function countIn({ bytes, askings, ends }: Index, term: Buffer): Float32Array {
  const counts = new Float32Array(ends.length)
  const [hasStart, hasEnd] = [isLetterOrDigit(term[0]), isLetterOrDigit(term.at(-1))]
  let at = bytes.indexOf(term)
  for (const [position, end] of ends.entries()) {
    if (at < 0) break
    if (at >= end) continue
    let said = 0
    for (let seen = 1; at >= 0 && at < end; seen++) {
      const isInside =
        (hasStart && isLetterOrDigit(bytes[at - 1])) || (hasEnd && isLetterOrDigit(bytes[at + term.length]))
      if (!isInside && at < (askings[position] ?? end)) said++
      at = bytes.indexOf(term, seen < MOST_COUNTED ? at + term.length : end)
    }
    counts[position] = said || IN_PASSING
  }
  return counts
}
