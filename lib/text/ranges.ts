// Parts of a text, named by their place in it, so that the journal need hold no copy of them.
import { slice } from "./clip.ts"

export type Range = [start: number, end: number]

/** In order, with those joined that touch or have only a line's end between them. */
export function joinRanges(ranges: readonly Range[]): Range[] {
  const joined: Range[] = []
  for (const [start, end] of ranges.toSorted(([a], [b]) => a - b)) {
    const last = joined.at(-1)
    if (last && start <= last[1] + 2) last[1] = Math.max(last[1], end)
    else joined.push([start, end])
  }
  return joined
}

/** With no ranges, the whole text. */
export const partsOf = (text: string, ranges?: readonly Range[]): string =>
  ranges ? ranges.map(([start, end]) => slice(text, start, end).trim()).join("\n[…]\n") : text
