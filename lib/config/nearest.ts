import { distance } from "fastest-levenshtein"

const SHORTEST_STEM = 3

const plain = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, "")

/** The candidate that `word` most likely misspells or abbreviates, if one is close enough to suggest. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = plain(word)
  // Two swapped letters count as two edits.
  const tolerance = typed.length < 4 ? 1 : Math.max(2, Math.floor(typed.length / 4))
  const ranked = [...candidates]
    .map((candidate) => ({ candidate, edits: distance(typed, plain(candidate)) }))
    .sort((a, b) => a.edits - b.edits)
  const best =
    ranked.find(({ edits }) => edits <= tolerance) ??
    ranked.find(({ candidate }) => typed.length >= SHORTEST_STEM && plain(candidate).startsWith(typed))
  return best?.candidate
}
