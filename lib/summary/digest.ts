import { changesFiles, describeCall, isShell } from "../conversation/calls.ts"
import type { Call } from "../conversation/message.ts"
import { type Ledger, refFor } from "../ledger/ledger.ts"
import type { Shown } from "../pipeline/view.ts"
import { clip, oneLine } from "../text/clip.ts"
import { plural } from "../text/format.ts"

const ERROR_LENGTH = 160
const RESULT_LENGTH = 80
const ANSWER_LENGTH = 2000

/** Messages as text with no model: all the prose, one line for each call, no reasoning. */
export function writeDigest(items: readonly Shown[], ledger: Ledger): { topic: string; summary: string } {
  const tools = [...new Set(items.flatMap(({ calls }) => calls.map(({ call }) => call.tool)))]
  return {
    topic: oneLine([plural(items.length, "step"), tools.join(", ")].filter(Boolean).join(": "), 80),
    summary: items.flatMap((item) => digestLines(item, ledger)).join("\n"),
  }
}

export function digestLines({ message, texts }: Shown, ledger: Ledger): string[] {
  const prose = texts.join("\n").trim()
  const said = prose ? [`${message.role === "user" ? "User" : "Assistant"}: ${prose}`] : []
  const calls = message.calls.map(
    (call, index) => `${refFor(ledger, message, index)} ${describeCall(call)}${outcome(call)}`,
  )
  return [...said, ...calls]
}

function outcome({ tool, output, failed }: Call): string {
  if (failed) return ` -> FAILED: ${oneLine(output, ERROR_LENGTH)}`
  // The result of a question is the user's own words.
  if (tool === "question") return ` -> ${clip(output, ANSWER_LENGTH)}`
  if (changesFiles(tool)) return ""
  if (!isShell(tool)) return output.trim() ? "" : " -> nothing"
  const verdict = verdictLine(output)
  return verdict ? ` -> ${oneLine(verdict, RESULT_LENGTH)}` : ""
}

const VERDICT = /\b(errors?|fail(ed|ures?|ing)?|fatal|panic(ked)?|exception|pass(ed|ing)|exit(ed with)? code)\b/i

/** A command that ran is not one that succeeded, and the last lines of a build or a test run say which it was. */
const verdictLine = (output: string): string | undefined =>
  output
    .slice(-600)
    .split("\n")
    .slice(output.length > 600 ? 1 : 0)
    .findLast((line) => VERDICT.test(line))
