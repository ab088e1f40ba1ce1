// Which of the ranked texts a search shows, in what order, and which part of each.

import { refIn } from "../conversation/session-refs.ts"
import { sum } from "../conversation/tokens.ts"
import { memoize } from "../text/memo.ts"
import { distinct } from "../text/values.ts"
import type { Document } from "./documents.ts"
import type { ListedSession } from "./listed-session.ts"
import { type Match, MOST_COUNTED, rank } from "./ranking.ts"
import { type SessionText, unpack } from "./session-text.ts"

/** Its text has the asking at its end, and its ref opens from the session that searched. */
export interface Hit extends Document {
  /** Unset for the session that searched. */
  session?: ListedSession
  /** The index of the hit in `text`, and what was found there. */
  at: number
  found: string
  /** It has its place as the newest word on what the hit before it says. */
  mayOverrule: boolean
}

export interface Results {
  /** The best first. Reading one may take unpacking its session, so it is for the few that are shown. */
  hits: (() => Hit)[]
  /** Some text says a word of the query itself, and has all the others. */
  isAnswered: boolean
}

interface Found extends Match<SessionText> {
  time: number
  /** It is likely to be on the query's subject, and does not just share a word with it. */
  isClose: boolean
}

export const HITS_PER_PAGE = 8
const MOST_WORDS = 12
/** The share of the best score that a text which lacks a word needs to be a hit, and to be a close one. */
const LEAST_SHARE = { hit: 0.25, close: 0.5 }
/** How many hits a session gives before the others have their turn. */
const HITS_PER_TURN = 3
/** Words within this many characters of each other make one place. */
const NEAR = 200

/** The query is literal text, in any case. Its words count wherever they stand, and for more as a phrase. */
export function search(query: string, texts: readonly SessionText[]): Results {
  const phrase = query.trim()
  const bare = phrase.split(/\s+/).map((word) => word.replace(/^["'(]+|["')?!.,;:]+$/g, "") || word)
  const words = distinct(bare).filter(Boolean).slice(0, MOST_WORDS)
  const { matches, weights } = rank(texts, words, words.includes(phrase) ? undefined : phrase)
  const best = matches.reduce((most, { score }) => Math.max(most, score), 0)
  const reaches = ({ hasAll, score }: Match<SessionText>, share: number): boolean => hasAll || score >= best * share
  const found = matches
    .filter((match) => reaches(match, LEAST_SHARE.hit))
    .map((match) => ({
      ...match,
      time: match.source.times[match.position] ?? 0,
      isClose: match.says.length > 0 && reaches(match, LEAST_SHARE.close),
    }))
  const newestFirst = withoutTwins(found).sort((a, b) => b.time - a.time)

  const documentsOf = memoize(unpack)
  const hits = [...withNewer(inTurns(newestFirst), newestFirst)].map(([{ source, position }, mayOverrule]) => () => {
    const { session } = source
    const document = documentsOf(source)[position] as Document
    const text = [document.text, document.asking].filter(Boolean).join("\n")
    const ref = session ? refIn(session.id, document.ref) : document.ref
    return { ...document, ref, text, session, mayOverrule, ...bestPlace(text, weights) }
  })
  return { hits, isAnswered: matches.some(({ hasAll, says }) => hasAll && says.length > 0) }
}

/** A fork repeats the messages of its parent, with their times. Only the first of such twins stays. */
function withoutTwins(found: readonly Found[]): Found[] {
  const seen = new Set<string>()
  return found.filter(({ source, position, time }) => {
    const name = `${time} ${position} ${source.index.ends[position]}`
    return !seen.has(name) && seen.add(name)
  })
}

/** By score, but the sessions take turns at their close hits, and those come first. */
function inTurns(found: readonly Found[]): Found[] {
  const given = new Map<SessionText, number>()
  return found
    .toSorted((a, b) => b.score - a.score)
    .map((one) => {
      const before = given.get(one.source) ?? 0
      given.set(one.source, before + 1)
      return { one, turn: one.isClose ? Math.floor(before / HITS_PER_TURN) : found.length }
    })
    .sort((a, b) => a.turn - b.turn)
    .map(({ one }) => one)
}

/**
 * The best match is often a fact that has changed since. So each close hit of the first page is followed by the newest text
 * of its kind, words or a result, that says the same words of the query. The value is true for those that were moved up so.
 */
function withNewer(ordered: readonly Found[], newestFirst: readonly Found[]): Map<Found, boolean> {
  const kind = ({ source, position }: Found): number | undefined => source.isResult[position]
  const placed = new Map<Found, boolean>()
  for (const hit of ordered) {
    if (placed.has(hit)) continue
    placed.set(hit, false)
    if (placed.size >= HITS_PER_PAGE || !hit.isClose) continue
    const newest = newestFirst.find(
      (other) => kind(other) === kind(hit) && hit.says.every((word) => other.says.includes(word)),
    )
    if (newest && newest.time > hit.time && !placed.has(newest)) placed.set(newest, true)
  }
  return placed
}

/** Not `toLowerCase`, which changes the length of "İ" and so the place of every hit after it. */
export const anyCase = (text: string): RegExp => new RegExp(text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu")

/** Where the most of the query stands together. Only if no term stands as a word does one inside another count. */
function bestPlace(text: string, weights: ReadonlyMap<string, number>): Pick<Hit, "at" | "found"> {
  const placesOf = (pattern: (term: string) => RegExp) =>
    [...weights].map(([term, weight]) => {
      const places: Pick<Hit, "at" | "found">[] = []
      for (const { 0: found, index: at } of text.matchAll(pattern(term)))
        if (places.push({ at, found }) === MOST_COUNTED) break
      return { weight, places }
    })
  const whole = placesOf((term) => new RegExp(`(?<![a-z\\d])${anyCase(term).source}(?![a-z\\d])`, "giu"))
  const terms = whole.some(({ places }) => places.length) ? whole : placesOf(anyCase)
  const weightNear = (at: number): number =>
    sum(terms, ({ weight, places }) => (places.some((place) => Math.abs(place.at - at) <= NEAR) ? weight : 0))
  const all = terms.flatMap(({ places }) => places)
  const nearby = all.map(({ at }) => weightNear(at))
  return all[nearby.indexOf(Math.max(...nearby))] ?? { at: 0, found: "" }
}
