// What a prompt points at: paths, URLs, and the numbers or keys of tickets.

import { posix } from "node:path"
import type { Message } from "../../conversation/message.ts"
import { requestIn, userWords } from "../../conversation/passages.ts"
import { fileName, isDocument, mayBeSameFile, pathsInText } from "../../conversation/paths.ts"
import { slice } from "../../text/clip.ts"
import { memoize } from "../../text/memo.ts"
import { distinct } from "../../text/values.ts"
import { MOST_POINTED_AT, POINTING_LENGTH } from "../tuning.ts"
import { RULE_WORDS } from "./signs.ts"

export interface Pointers {
  paths: string[]
  /** URLs without their scheme, numbers, and keys such as "PROJ-12", in lower case. */
  names: string[]
  /** Only the user can make a text a rule: by pointing at it, or by asking for their rules or memories. */
  isUsers: boolean
  asksForRules: boolean
}

const URL_PATTERN = /https?:\/\/([!#-&*-;=?-Z_a-z~]+)/g
/** A lone digit is more often a count or a phase, so it needs a # before it. A decimal is a version. */
const NUMBER = /(?<![\w.:-])(?:[A-Za-z]{2,10}-\d+|\d{2,12}|(?<=#)\d|m\d{4,})(?![\w-]|\.\d)/g

export function namesIn(text: string): string[] {
  const urls = [...text.matchAll(URL_PATTERN)].map(([, url = ""]) => url.replace(/[.,;:/]+$/, ""))
  return distinct([...urls, ...(text.match(NUMBER) ?? [])].map((name) => name.toLowerCase()))
}

export const pointersIn = memoize((prompt: Message): Pointers => {
  const text = slice(requestIn(prompt), 0, POINTING_LENGTH)
  const [words, names] = [pathsInText(text.replace(URL_PATTERN, " ")), namesIn(text)]
  const paths = words.filter((path) => /[./]/.test(path))
  // A prompt that names many things is a paste or a listing, and points at none of them.
  return {
    paths: paths.length <= MOST_POINTED_AT ? words : paths.filter(isDocument),
    names: names.length <= MOST_POINTED_AT ? names : [],
    isUsers: userWords({ message: prompt }) !== "",
    asksForRules: RULE_WORDS.test(text.replace(URL_PATTERN, " ")),
  }
})

/** By its path or its name. A document's name may lack its ending. */
export const pointsAtFile = ({ paths }: Pointers, path: string): boolean =>
  paths.some((named) => mayBeSameFile(named, path) || (isDocument(path) && fileName(path).startsWith(`${named}.`)))

export const pointsAtFolderOf = ({ paths }: Pointers, path: string): boolean =>
  paths.some((named) => mayBeSameFile(named.replace(/\/$/, ""), posix.dirname(path)))
