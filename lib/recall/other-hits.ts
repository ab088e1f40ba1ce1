// A hit in another session, with where and when it is from.

import type { Author } from "../conversation/authors.ts"
import { writtenBy } from "../conversation/authors.ts"
import { defuse, quote } from "../conversation/markers.ts"
import { refIn } from "../conversation/session-refs.ts"
import { oneLine, slice } from "../text/clip.ts"
import { formatDate } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import type { Ranked } from "./ranking.ts"
import { anyCase, CONTEXT } from "./search.ts"
import { type SessionText, unpack } from "./session-text.ts"

/** One of the project's sessions, as the host lists it. */
export interface ListedSession {
  id: string
  title: string
  /** Of a subagent's session, the session that started it. */
  parent?: string
  updated: number
  /** Differs once the session has changed. */
  version: string
}

export interface SearchedSession {
  session: ListedSession
  text: SessionText
}

export interface OtherHit {
  ref: string
  what: string
  author: Author
  /** `session "Fix the build", 2026-03-14 09:30` */
  origin: string
  text: string
  /** The index of the hit in `text`. */
  at: number
  line?: number
  excerpt: string
}

export const sessionName = ({ title, parent }: ListedSession): string =>
  `${parent ? "subagent " : ""}session "${oneLine(title, 80)}"`

export const originOf = (session: ListedSession, time = session.updated): string =>
  `${sessionName(session)}, ${formatDate(time)}`

/** A fork repeats the messages of its parent, with their times. Only the first of such twins stays. */
export function withoutTwins(ranked: readonly Ranked<SearchedSession>[]): Ranked<SearchedSession>[] {
  const seen = new Set<string>()
  return ranked.filter(({ passage: { time, ref, start, end } }) => {
    const name = `${time} ${ref} ${end - start}`
    const isTwin = time !== undefined && seen.has(name)
    seen.add(name)
    return !isTwin
  })
}

/** Reading a hit takes unpacking its session, so it is for the few that are shown. The reader unpacks each once. */
export function hitReader(): (ranked: Ranked<SearchedSession>) => OtherHit {
  const textsOf = memoize(unpack)
  return ({ source, passage, term }) => {
    const text = textsOf(source.text)[source.text.passages.indexOf(passage)] ?? ""
    const asWord = new RegExp(`(?<![a-z\\d])${anyCase(term).source}(?![a-z\\d])`, "iu")
    const at = Math.max(0, asWord.exec(text)?.index ?? text.search(anyCase(term)))
    const { length, first } = passage.numbered
    return {
      ref: refIn(source.session.id, passage.ref),
      what: passage.what,
      author: passage.author,
      origin: originOf(source.session, passage.time),
      text,
      at,
      line: at < length ? first + text.slice(0, at).split("\n").length - 1 : undefined,
      excerpt: slice(text, at - CONTEXT, at + term.length + CONTEXT),
    }
  }
}

export const describeOtherHit = ({ ref, what, author, line, origin, excerpt }: OtherHit): string =>
  `${defuse(`--- ${ref} ${what}${line ? `, line ${line}` : ""} (${origin})`)}\n${quote(writtenBy(author, excerpt.trim()))}`
