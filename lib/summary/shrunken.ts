// What is left of a digest once its work is long past.

import { type Call, exitCode, fileChanges, filesShown, is } from "../conversation/call.ts"
import { withoutEcho } from "../conversation/markers.ts"
import { isStep, type Message, messageProse } from "../conversation/message.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import { clipMiddle, oneLine } from "../text/clip.ts"
import { listSome, plural } from "../text/format.ts"
import { distinct } from "../text/values.ts"
import { speaker } from "./digest.ts"
import { isOwnFinding, viewFinding } from "./findings.ts"
import { type BriefTitles, lastingLines } from "./lasting.ts"

/** What a shrunken digest keeps of each closing answer and report, and how many files and outcomes of commands it names. */
const SHRUNKEN = { textLength: 400, files: 12, outcomes: 2, outcomeLength: 160 }

/** A long-past stretch in a few lines: the files it changed and read, its last outcomes, and how its answers began. */
export function shrunkenDigest(messages: readonly Message[], ledger: Ledger, titles: BriefTitles): string {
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
  const lasting = lastingLines(messages, ledger, titles).map(({ text }) => text)
  const lines = [
    `${plural(messages.filter(isStep).length, "step")}, long past.`,
    changed.length && `Changed: ${listSome(changed, SHRUNKEN.files)}`,
    read.length && `Read: ${listSome(read, SHRUNKEN.files)}`,
    ...conclusions,
    ...lasting,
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

const filesChanged = (calls: readonly Call[]): string[] => distinct(calls.flatMap(fileChanges).map(({ path }) => path))
