// What both hosts store beside a call's result.

import type { RawCall } from "../../conversation/call.ts"
import { isRecord, stringsIn } from "../../text/values.ts"
import type { Arguments } from "./files.ts"

/** The calls that a script made in code mode. Undefined for any other call. */
export const readInnerCalls = ({ toolCalls }: Arguments): RawCall["inner"] =>
  Array.isArray(toolCalls)
    ? toolCalls
        .filter(isRecord)
        .map(({ tool, input, status = "completed" }) => ({ tool: String(tool), input, failed: status !== "completed" }))
    : undefined

/** The user's answers alone, a line for each question. The result's text has the model's questions too. */
export const readAnswers = ({ answers }: Arguments): string | undefined =>
  Array.isArray(answers) ? answers.map((answer) => stringsIn(answer).join(", ") || "(no answer)").join("\n") : undefined
