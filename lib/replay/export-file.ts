// Reads the files that opencode's export command writes.
import { existsSync } from "node:fs"
import { isDeepStrictEqual } from "node:util"
import * as z from "zod"
import { MEGABYTE, readText } from "../config/read.ts"
import { addUnder } from "../text/values.ts"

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
  total: count.nullish(),
  cache: z.looseObject({ read: count, write: count }).default({ read: 0, write: 0 }),
})

/** Some providers count reasoning inside `output`, and then `total` has no room for it a second time. */
export function outputTokens(tokens?: z.output<typeof tokensSchema>): number {
  if (!tokens) return 0
  const { input, output, reasoning, cache, total } = tokens
  const isInside = total && reasoning <= output && total < input + cache.read + cache.write + output + reasoning
  return isInside ? output : output + reasoning
}

/**
 * A published export may have many ids redacted to one word, so a replay knows each message by its place. That leaves
 * only a message that is there twice, time and all, to be refused.
 */
export function refuseRepeats(messages: readonly object[], times: readonly (number | undefined)[]): void {
  const byTime = new Map<number, object[]>()
  for (const [place, message] of messages.entries()) {
    const time = times[place]
    if (!time) continue
    if (byTime.get(time)?.some((other) => isDeepStrictEqual(other, message)))
      throw new Error(`its message ${place + 1} repeats an earlier one`)
    addUnder(byTime, time, message)
  }
}
