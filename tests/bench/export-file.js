// Reads a file that `opencode export` wrote.
import { readFileSync } from "node:fs"
import { z } from "zod"

/** A fault in what the user passed, to be shown as one line. */
export class InputError extends Error {}

const toolState = z.looseObject({ status: z.string(), output: z.string().optional() })
const part = z
  .looseObject({ type: z.string(), tool: z.string().optional(), state: toolState.optional() })
  .refine(({ type, tool, state }) => type !== "tool" || (tool && state), "a tool part needs its tool and state")
const message = z.looseObject({ info: z.looseObject({ role: z.enum(["user", "assistant"]) }), parts: z.array(part) })
const exportSchema = z.looseObject({ messages: z.array(message) })

function readText(path) {
  try {
    const bytes = readFileSync(path)
    // Windows PowerShell redirects output as UTF-16. The decoder drops a byte-order mark.
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes)
  } catch (error) {
    const reason = { ENOENT: "no such file", EISDIR: "is a folder; name the export files in it" }[error.code]
    throw new InputError(`${path}: ${reason ?? error.message}`)
  }
}

export function readExport(path) {
  const text = readText(path)
  const refusal = (fault) =>
    new InputError(`${path}: ${fault}. Make one with opencode 1: opencode export SESSION > file.json`)
  let value
  try {
    value = JSON.parse(text)
  } catch {
    throw refusal("not JSON, or cut short")
  }
  const [issue] = exportSchema.safeParse(value).error?.issues ?? []
  if (issue) throw refusal(`not a session export (${issue.path.join(".") || "top level"}: ${issue.message})`)
  return value
}

export const isCompaction = ({ parts }) => parts.some(({ type }) => type === "compaction")
