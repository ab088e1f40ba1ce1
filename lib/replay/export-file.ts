// Reads the files that opencode's export command writes.
import { existsSync } from "node:fs"
import * as z from "zod"
import { MEGABYTE, readText } from "../config/read.ts"

/** Node's longest string is 512 MB. */
const LARGEST_EXPORT = 500 * MEGABYTE
/** opencode 1 prints this line ahead of the JSON, and a redirect can catch it. */
const BANNER = /^Exporting session: \w+/

/** Throws the reason that the file cannot be read. */
export function readJsonFile(path: string): unknown {
  if (!existsSync(path)) throw new Error("no such file")
  const text = readText(path, LARGEST_EXPORT).replace(BANNER, "")
  try {
    return JSON.parse(text)
  } catch {
    throw new Error(text.trim() ? "not JSON, or cut short" : "the file is empty")
  }
}

/** Throws the first fault, with its place. */
export function parseExport<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const [issue] = result.error.issues
  throw new Error(`not a session export (${issue?.path.join(".") || "top level"}: ${issue?.message})`)
}

const count = z.number().nonnegative()

/** A step's usage, which both hosts store alike. */
export const tokensSchema = z.looseObject({
  input: count,
  output: count,
  reasoning: count.default(0),
  cache: z.looseObject({ read: count, write: count }).default({ read: 0, write: 0 }),
})

export const outputTokens = (tokens?: z.output<typeof tokensSchema>): number =>
  tokens ? tokens.output + tokens.reasoning : 0
