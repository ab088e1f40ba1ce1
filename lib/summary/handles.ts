// A handle is what a later call must quote: a job's id, a process id, a subagent's session, a new pull request's URL.

import { type Call, is } from "../conversation/call.ts"
import { clipMiddle } from "../text/clip.ts"
import { memoize } from "../text/memo.ts"
import { distinct } from "../text/values.ts"

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}"
/** "bg_7f3a91c2", "job-58c1e7" or a subagent's "ses_…". */
const PREFIXED = "\\b(?:ses_\\w+|[a-z]{2,10}[_-](?=[a-z]*\\d)[a-z\\d]{5,}\\b(?![./-]\\w))"
const LABELLED = "(?:\\b(?:p?id|job|handle|session)|_id|(?<=[a-z])Id)\\b[\"']?\\s?[:=# ]\\s?[\"']?[\\w-]*\\d[\\w-]*"
const HANDLE = new RegExp([LABELLED, UUID, PREFIXED].join("|"), "gi")
/** One digit, as in "tabId: tab-1", only counts things off. */
const COUNTED_OFF = /^\w+\W+[a-z-]*\d$/i
const URL_PATTERN = /https?:\/\/[^\s"'<>)]+/g

/** A call that starts something says so in a few lines, or at one end of a longer result. */
const END_LENGTH = 600
const MOST_HANDLES = 3

/** The handles that the call returned. */
export const handlesOf = memoize((call: Call): string[] => {
  if (call.failed || call.effect === "local" || call.effect === "fetch") return []
  const ends = clipMiddle(call.output, 2 * END_LENGTH)
  const isShort = ends === call.output
  // A report is full of other things' names, and only its wrapper names the subagent.
  const found = is(call, "subagent") && !isShort ? ends.match(/\bses_\w+/g) : ends.match(HANDLE)
  const urls = (isShort || call.effect === "outside") && !is(call, "subagent") ? ends.match(URL_PATTERN) : []
  const handles = distinct([...(found ?? []), ...(urls ?? [])]).map((handle) => handle.replace(/["']/g, ""))

  const isNew = (handle: string): boolean =>
    !COUNTED_OFF.test(handle) && !call.strings.some((text) => text.includes(handle))
  return handles.filter(isNew).slice(0, MOST_HANDLES)
})
