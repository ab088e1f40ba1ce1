// What a prompt points at: paths, URLs, and the numbers or keys of tickets.

import { posix } from "node:path"
import type { Message } from "../../conversation/message.ts"
import { requestIn } from "../../conversation/passages.ts"
import { fileName, isDocument, mayBeSameFile, pathsInText } from "../../conversation/paths.ts"
import { slice } from "../../text/clip.ts"
import { memoize } from "../../text/memo.ts"
import { distinct } from "../../text/values.ts"
import { POINTING_LENGTH } from "../tuning.ts"

export interface Pointers {
  paths: string[]
  /** URLs without their scheme, numbers, and keys such as "PROJ-12", in lower case. */
  names: string[]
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
  return { paths: pathsInText(text.replace(URL_PATTERN, " ")), names: namesIn(text) }
})

/** By its path or its name. A document's name may lack its ending. */
export const pointsAtFile = ({ paths }: Pointers, path: string): boolean =>
  paths.some((named) => mayBeSameFile(named, path) || (isDocument(path) && fileName(path).startsWith(`${named}.`)))

export const pointsAtFolderOf = ({ paths }: Pointers, path: string): boolean =>
  paths.some((named) => mayBeSameFile(named.replace(/\/$/, ""), posix.dirname(path)))
