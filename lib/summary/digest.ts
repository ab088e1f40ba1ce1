// Steps as text, with no model.

import { callPaths, callSignature, changesFiles, describeCall, isShell, isSubagent } from "../conversation/calls.ts"
import { fileChanges } from "../conversation/changes.ts"
import { filesShown } from "../conversation/files.ts"
import { withoutEcho } from "../conversation/markers.ts"
import type { Call, Message } from "../conversation/message.ts"
import { isStep, messageProse } from "../conversation/message.ts"
import { fileName } from "../conversation/paths.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { refFor } from "../ledger/ledger.ts"
import type { Item } from "../pipeline/view.ts"
import { isShown } from "../pipeline/view.ts"
import { clipMiddle, oneLine, slice } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { memoize } from "../text/memo.ts"
import { isOwnFinding, quoteLines, shortFinding, viewFinding } from "./findings.ts"

const INTENT_LENGTH = 200
/** What a brief keeps of each closing answer and report, and how many files and outcomes of commands it names. */
const BRIEF = { textLength: 400, files: 12, outcomes: 2, outcomeLength: 160 }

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
    const [path, other] = callPaths(call)
    const isAboutFile = other === undefined && (call.tool === "read" || changesFiles(call.tool))
    const repeats = isAboutFile && path !== undefined && path === lastPath
    lastPath = isAboutFile ? path : undefined
    return repeats ? `${call.tool} of the same file` : describeCall(call)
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
export function writeBrief(messages: readonly Message[], ledger: Ledger): string {
  const calls = messages.flatMap(({ calls }) => calls)
  const changed = filesChanged(calls)
  const read = distinct(calls.flatMap(filesShown)).filter((path) => !changed.includes(path))
  const opening = (message: Message, who: string, text: string, call?: number): string =>
    `${refFor(ledger, message, call)} ${who}: ${oneLine(text, BRIEF.textLength)}`
  const outcomes = lastOutcomes(calls)
  const conclusions = messages.flatMap((message) => {
    if (message.skill) return [`${refFor(ledger, message)} A skill, loaded again later.`]
    if (!message.calls.length) return [opening(message, speaker(message), withoutEcho(messageProse(message)))]
    return message.calls.flatMap((call, index) => {
      if (isSubagent(call.tool)) return opening(message, describeCall(call), call.output, index)
      return outcomes.includes(call) ? `${refFor(ledger, message, index)} ${outcomeLine(call)}` : []
    })
  })
  const lines = [
    `${plural(messages.filter(isStep).length, "step")}, long past.`,
    changed.length && `Changed: ${listSome(changed, BRIEF.files)}`,
    read.length && `Read: ${listSome(read, BRIEF.files)}`,
    ...conclusions,
  ]
  return lines.filter(Boolean).join("\n")
}

/** What no file holds: a command that was left failing, or one that answered in a line, as with the id of a job. */
function lastOutcomes(calls: readonly Call[]): Call[] {
  const commands = calls.filter((call) => isShell(call.tool) && !filesShown(call).length)
  const lastRuns = new Set(new Map(commands.map((call) => [callSignature(call), call])).values())
  const isOneLine = (call: Call): boolean => isOwnFinding(call) && /^.+$/.test(call.output.trim())
  return commands.filter((call) => lastRuns.has(call) && (call.exitCode || isOneLine(call))).slice(-BRIEF.outcomes)
}

function outcomeLine(call: Call): string {
  const { outcome, lines } = viewFinding({ call, trailer: "" })
  const said = clipMiddle(lines.map((line) => line.trim()).join(" | "), BRIEF.outcomeLength)
  return `${describeCall(call)} -> ${[outcome, said].filter(Boolean).join(": ")}`
}

const distinct = (items: readonly string[]): string[] => [...new Set(items)]

const filesChanged = (calls: readonly Call[]): string[] => distinct(calls.flatMap(fileChanges).map(({ path }) => path))

/** What the messages did, in the user's terms: "edited a.ts; read b.ts, c.ts; ran npm test". */
export function describeWork(messages: readonly Message[]): string {
  const calls = messages.flatMap(({ calls }) => calls)
  const commands = calls.filter((call) => isShell(call.tool) && !filesShown(call).length)
  const others = calls.filter((call) => !isShell(call.tool) && !changesFiles(call.tool) && call.tool !== "read")
  const reads = calls.flatMap((call) => (call.tool === "read" ? callPaths(call) : filesShown(call)))
  const groups: [verb: string, things: string[]][] = [
    ["edited", calls.flatMap((call) => (changesFiles(call.tool) ? callPaths(call) : [])).map(fileName)],
    ["read", reads.map(fileName)],
    ["ran", commands.map(({ input }) => oneLine(String(input.command).replace(/^\s*cd \S+ *(&&|;)/, ""), 30))],
    ["used", others.map(({ tool }) => tool)],
  ]
  const parts = groups.flatMap(([verb, things]) => (things.length ? `${verb} ${listSome(distinct(things), 3)}` : []))
  return oneLine(parts.join("; ") || plural(messages.length, "message"), 160)
}
