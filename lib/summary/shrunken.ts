// What is left of a digest once its work is long past.

import { writtenBy } from "../conversation/authors.ts"
import { type Call, exitCode, fileChanges, filesShown, is, isCheck, mayChangeFiles } from "../conversation/call.ts"
import { defuse, quote, quoteCall, withoutEcho } from "../conversation/markers.ts"
import { type Conversation, hasTextBy, isStep, type Message, messageProse } from "../conversation/message.ts"
import { type Place, soleAuthor } from "../conversation/passages.ts"
import { shortPaths, type Workspace } from "../conversation/paths.ts"
import { placeRef, placesIn } from "../ledger/places.ts"
import type { Rendering } from "../pipeline/render.ts"
import { clipMiddle, oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import { distinct } from "../text/values.ts"
import { changeFinding } from "./change-finding.ts"
import { callFinding, indented } from "./findings.ts"
import { handlesOf } from "./handles.ts"
import { type BriefTitles, cutMark, lastingLines } from "./lasting.ts"

/** What a shrunken digest keeps of each closing answer and report, and how many files and outcomes of commands it names. */
const SHRUNKEN = { textLength: 400, files: 12, outcomes: 2, outcomeLength: 160 }

/** A long-past stretch in a few lines: its files, how its answers began, its last checks, and what it did beyond the files. */
export function shrunkenDigest(
  messages: readonly Message[],
  { conversation: history, ledger, workspace }: Rendering & { workspace: Workspace },
  titles: BriefTitles,
  isQuoted: (edit: Required<Place>) => boolean,
): string {
  const short = (text: string): string => shortPaths(workspace, text)
  const calls = messages.flatMap(({ calls }) => calls)
  // A file's last change says what became of it.
  const fates = new Map(
    calls.flatMap(fileChanges).map(({ path, kind }) => [path, kind === "delete" || kind === "move"]),
  )
  const paths = (areGone: boolean): string[] => [...fates].flatMap(([path, isGone]) => (isGone === areGone ? path : []))
  const read = distinct(calls.flatMap(filesShown)).filter((path) => !fates.has(path))
  const files = Object.entries({ Changed: paths(false), "Deleted or moved": paths(true), Read: read })

  const lasting = new Map(lastingLines(messages, titles).map(({ place, text }) => [place.call ?? place.message, text]))
  const checks = lastChecks(calls)
  const lines = messages.flatMap(placesIn).flatMap((place) => {
    const { message, call } = place
    const ref = placeRef(ledger, place)
    if (!call) {
      if (hasTextBy(message, "skill")) return `${ref} A skill, loaded again later.`
      if (message.calls.length) return []
      const [author, opening] = [soleAuthor(message), openingOf(message)]
      return author === "model"
        ? `${ref} Assistant: ${defuse(opening)}`
        : quote(writtenBy(author, opening), { of: ref })
    }
    if (isQuoted({ message, call }))
      return [`${ref} ${defuse(short(call.title))}`, ...indented(changeFinding(call).lines)]
    if (is(call, "subagent") && !call.failed) {
      const opening = oneLine(call.output, SHRUNKEN.textLength)
      const handles = handlesOf(call).filter((handle) => !opening.includes(handle))
      return quoteCall(ref, [`${call.title}: ${opening}`, ...handles].join(" "))
    }
    const line = checks.includes(call)
      ? isCheck(call)
        ? checkLine({ message, call }, history)
        : outcomeLine(call)
      : lasting.get(call)
    return line ? quoteCall(ref, short(line)) : []
  })
  return [
    `${plural(messages.filter(isStep).length, "step")}, long past.`,
    ...files.flatMap(([label, some]) =>
      some.length ? defuse(short(`${label}: ${listSome(some, SHRUNKEN.files)}`)) : [],
    ),
    ...lines,
  ].join("\n")
}

const openingOf = memoize((message: Message) => oneLine(withoutEcho(messageProse(message)), SHRUNKEN.textLength))

/** Always the last ones, so that a failure never stays without the runs that came after it. */
function lastChecks(calls: readonly Call[]): Call[] {
  const checks = calls.filter((call) => isCheck(call) || (is(call, "shell") && call.effect === "unknown"))
  const lastRuns = new Set(new Map(checks.map((call) => [call.signature, call])).values())
  return checks
    .filter((call) => lastRuns.has(call))
    .slice(-SHRUNKEN.outcomes)
    .filter((call) => isCheck(call) || exitCode(call))
}

/** `history` is all that has come since, at least. */
export const mayHaveChangedSince = ({ message, call }: Place, history: Conversation): boolean =>
  history
    .slice(history.findIndex(({ key }) => key === message.key))
    .some(({ calls }) => calls.some((later) => later.id !== call?.id && mayChangeFiles(later)))

/** A check holds only for the files as they were. */
export const checkLine = (place: Required<Place>, history: Conversation): string =>
  outcomeLine(place.call) + (mayHaveChangedSince(place, history) ? ` (${STALE_CHECK})` : "")

export const STALE_CHECK = "files may have changed since"

export function outcomeLine(call: Call): string {
  const { outcome, lines } = callFinding(call)
  const own = lines.map((line) => line.trim()).filter((line) => !call.cutNotes.some((note) => note.trim() === line))
  const said = clipMiddle(own.join(" | "), SHRUNKEN.outcomeLength)
  const handles = handlesOf(call).filter((handle) => !said.includes(handle))
  return `${call.title} -> ${[outcome, said, ...handles, cutMark(call)].filter(Boolean).join(": ")}`
}
