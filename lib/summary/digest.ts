// Steps as text, with no model.

import { type Call, exitCode, fileChanges, filesShown, is } from "../conversation/call.ts"
import { withoutEcho } from "../conversation/markers.ts"
import { isStep, type Message, messageProse } from "../conversation/message.ts"
import { fileName } from "../conversation/paths.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import { type Item, isShown } from "../pipeline/view.ts"
import { clipMiddle, oneLine, slice } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import { isOwnFinding, quoteLines, shortFinding, viewFinding } from "./findings.ts"

const INTENT_LENGTH = 200
/** What a shrunken digest keeps of each closing answer and report, and how many files and outcomes of commands it names. */
const SHRUNKEN = { textLength: 400, files: 12, outcomes: 2, outcomeLength: 160 }

/** What a digest needs to know of the rest of the session. */
export interface Surrounding {
  /** The call's content stays in view elsewhere. */
  isShownLater(call: Call): boolean
  editedLines(path: string): ReadonlySet<string>
}

/** All the prose, and each call with its finding. A digest among the items is taken over as it is. */
export function digestLines(items: readonly Item[], ledger: Ledger, surrounding?: Surrounding): string[] {
  let lastPath: string | undefined
  function subject(call: Call): string {
    const [path, other] = call.paths
    const isAboutFile = other === undefined && (is(call, "read") || is(call, "change"))
    const repeats = isAboutFile && path !== undefined && path === lastPath
    lastPath = isAboutFile ? path : undefined
    return repeats ? `${call.label} of the same file` : call.title
  }

  return items.flatMap((item) => {
    if (!isShown(item)) {
      lastPath = undefined
      return item.block?.summary ?? []
    }
    const { message, texts, shortened, calls: views } = item
    const prose = (shortened ?? texts.join("\n")).trim()
    const said = prose ? `${speaker(message)}: ${prose}` : intent(message)
    const calls = views.flatMap((view, index) => {
      const { call } = view
      const finding = surrounding?.isShownLater(call) ? shortFinding(call) : viewFinding(view, surrounding?.editedLines)
      const outcome = finding.outcome ? ` -> ${finding.outcome}` : ""
      return [`${refFor(ledger, message, index)} ${subject(call)}${outcome}`, ...quoteLines(finding.lines)]
    })
    return said ? [said, ...calls] : calls
  })
}

const speaker = ({ role, synthetic }: Message): string =>
  role === "assistant" ? "Assistant" : synthetic ? "Host" : "User"

/** Reasoning usually ends on what the model is about to do. */
const intent = memoize(({ reasoning }: Message): string | undefined => {
  const paragraph =
    reasoning
      .trim()
      .split(/\n\s*\n/)
      .at(-1) ?? ""
  const sentences = slice(paragraph, paragraph.length - 4 * INTENT_LENGTH).split(/(?<=[.!?])\s+/)
  const lastTwo = sentences.slice(-2).join(" ")
  const text = oneLine(lastTwo.length <= INTENT_LENGTH ? lastTwo : (sentences.at(-1) ?? ""), INTENT_LENGTH)
  return text ? `Intent: ${text}` : undefined
})

/** A long-past stretch in a few lines: the files it changed and read, its last outcomes, and how its answers began. */
export function shrunkenDigest(messages: readonly Message[], ledger: Ledger): string {
  const calls = messages.flatMap(({ calls }) => calls)
  const changed = filesChanged(calls)
  const read = distinct(calls.flatMap(filesShown)).filter((path) => !changed.includes(path))
  const opening = (message: Message, who: string, text: string, call?: number): string =>
    `${refFor(ledger, message, call)} ${who}: ${oneLine(text, SHRUNKEN.textLength)}`
  const outcomes = lastOutcomes(calls)
  const conclusions = messages.flatMap((message) => {
    if (message.skill) return [`${refFor(ledger, message)} A skill, loaded again later.`]
    if (!message.calls.length) return [opening(message, speaker(message), withoutEcho(messageProse(message)))]
    return message.calls.flatMap((call, index) => {
      if (is(call, "subagent")) return opening(message, call.title, call.output, index)
      return outcomes.includes(call) ? `${refFor(ledger, message, index)} ${outcomeLine(call)}` : []
    })
  })
  const lines = [
    `${plural(messages.filter(isStep).length, "step")}, long past.`,
    changed.length && `Changed: ${listSome(changed, SHRUNKEN.files)}`,
    read.length && `Read: ${listSome(read, SHRUNKEN.files)}`,
    ...conclusions,
  ]
  return lines.filter(Boolean).join("\n")
}

/** What no file holds: a command that was left failing, or one that answered in a line, as with the id of a job. */
function lastOutcomes(calls: readonly Call[]): Call[] {
  const commands = calls.filter((call) => is(call, "shell") && !filesShown(call).length)
  const lastRuns = new Set(new Map(commands.map((call) => [call.signature, call])).values())
  const isOneLine = (call: Call): boolean => isOwnFinding(call) && /^.+$/.test(call.output.trim())
  return commands.filter((call) => lastRuns.has(call) && (exitCode(call) || isOneLine(call))).slice(-SHRUNKEN.outcomes)
}

function outcomeLine(call: Call): string {
  const { outcome, lines } = viewFinding({ call, trailer: "" })
  const said = clipMiddle(lines.map((line) => line.trim()).join(" | "), SHRUNKEN.outcomeLength)
  return `${call.title} -> ${[outcome, said].filter(Boolean).join(": ")}`
}

const distinct = (items: readonly string[]): string[] => [...new Set(items)]

const filesChanged = (calls: readonly Call[]): string[] => distinct(calls.flatMap(fileChanges).map(({ path }) => path))

/** What the messages did, in the user's terms: "edited a.ts; read b.ts, c.ts; ran npm test". */
export function describeWork(messages: readonly Message[]): string {
  const calls = messages.flatMap(({ calls }) => calls)
  const commands = calls.flatMap(({ action }) =>
    action.kind === "shell" && !action.printed.length ? action.command : [],
  )
  const others = calls.filter((call) => !is(call, "shell", "change", "read"))
  const reads = calls.flatMap((call) => (is(call, "read") ? call.paths : filesShown(call)))
  const groups: [verb: string, things: string[]][] = [
    ["edited", calls.flatMap((call) => (is(call, "change") ? call.paths : [])).map(fileName)],
    ["read", reads.map(fileName)],
    ["ran", commands.map((command) => oneLine(command.replace(/^\s*cd \S+ *(&&|;)/, ""), 30))],
    ["used", others.map(({ label }) => label)],
  ]
  const parts = groups.flatMap(([verb, things]) => (things.length ? `${verb} ${listSome(distinct(things), 3)}` : []))
  return oneLine(parts.join("; ") || plural(messages.length, "message"), 160)
}
