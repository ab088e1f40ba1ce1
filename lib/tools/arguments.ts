// Reads what a model plainly meant, however it shaped it.

import { parse } from "jsonc-parser"
import type { LineRange } from "../conversation/lines.ts"
import type { CompressArguments } from "../policy/compress.ts"
import { oneLine } from "../text/clip.ts"
import { isRecord } from "../text/values.ts"

export const LIMITS = {
  ranges: 200,
  summaryLength: 200_000,
  queryLength: 1000,
  refListLength: 1000,
  tools: 200,
  nameLength: 100,
}

export interface RecallArguments {
  ref?: string
  query?: string
  /** As "10-40", or "10-" for all from there on. */
  lines?: string
  scope?: "project"
  page: number
}

const TOPIC_LENGTH = 80
const SHAPE = 'Send {"topic": "…", "content": [{"startId": "<ref>", "endId": "<ref>", "summary": "…"}]}.'

const looksLikeJson = (value: unknown): value is string => typeof value === "string" && /^\s*[[{]/.test(value)

/**
 * Some models send a nested value as a string of JSON, and not always strict JSON. Not jsonrepair, which also closes
 * what was cut off: half a summary would then replace the messages as if it were whole.
 */
function unwrapped(value: unknown): unknown {
  if (!looksLikeJson(value)) return value
  try {
    return JSON.parse(value)
  } catch {
    const errors: Parameters<typeof parse>[1] = []
    const loose: unknown =
      value.length < LIMITS.summaryLength && parse(escapeNewlines(value), errors, { allowTrailingComma: true })
    return errors.length ? value : loose
  }
}

/** A string that was cut off matches too, or the search would start again at each quote inside it. */
const escapeNewlines = (json: string): string =>
  json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?/gs, (text) => text.replaceAll("\n", "\\n"))

/** The first of `names` that is set, whatever its case and separators. */
function field(value: unknown, ...names: string[]): unknown {
  if (!isRecord(value)) return undefined
  const fields = new Map(Object.entries(value).map(([key, inner]) => [key.toLowerCase().replace(/[-_]/g, ""), inner]))
  return names.map((name) => fields.get(name)).find((inner) => inner != null && inner !== "")
}

function text(value: unknown): string | undefined {
  if (Array.isArray(value) && value.every((line) => typeof line === "string")) return value.join("\n")
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined
}

/** Throws an error for the model if something is missing. Its result reads as itself again. */
export function readCompressArguments(raw: unknown): CompressArguments {
  const outer = unwrapped(raw)
  const args = unwrapped(field(outer, "arguments", "input", "parameters")) ?? outer
  const flat = field(args, "startid", "messageid") !== undefined
  const list = flat ? args : (unwrapped(field(args, "content", "ranges", "items", "messages")) ?? args)
  const items = (Array.isArray(list) ? list : [list]).map(unwrapped)
  if (items.some(looksLikeJson)) throw new Error(`The arguments are cut off, or are not valid JSON. ${SHAPE}`)
  if (!items.length) throw new Error(`content is empty. ${SHAPE}`)
  if (items.length > LIMITS.ranges) throw new Error(`Too many ranges: send at most ${LIMITS.ranges} in a call.`)

  const topic = oneLine(text(field(args, "topic", "title")) ?? "", TOPIC_LENGTH) || "earlier work"
  const content = items.map((item, index) => {
    const single = text(field(item, "messageid", "id", "ref", "range"))
      ?.slice(0, 200)
      .split(/\s*(?:-|–|\.\.+|\bto\b)\s*/)
    const startId = text(field(item, "startid", "start", "from", "startref")) ?? single?.[0]
    const endId = text(field(item, "endid", "end", "to", "endref")) ?? single?.at(-1)
    const summary = text(field(item, "summary", "text", "content") ?? (items.length === 1 && field(args, "summary")))
    const missing = Object.entries({ startId, endId, summary }).find(([, value]) => !value?.trim())
    if (!startId || !endId || !summary || missing) throw new Error(`Item ${index + 1} has no ${missing?.[0]}. ${SHAPE}`)
    if (summary.length > LIMITS.summaryLength) {
      throw new Error(`The summary of item ${index + 1} is over ${LIMITS.summaryLength} characters. Shorten it.`)
    }
    return { startId, endId, summary, topic: oneLine(text(field(item, "topic")) ?? "", TOPIC_LENGTH) || topic }
  })
  return { topic, content }
}

/** A value, or a list of them as one text. */
function listed(value: unknown, separator: string): string | undefined {
  const items = [unwrapped(value)].flat().flatMap((item) => text(item)?.trim() || [])
  return items.join(separator) || undefined
}

export function parseLines(lines: string): LineRange {
  const [, from, dash, to] = /^\D{0,8}?(\d+)\s*(?:(-|–|\.\.+|to|,|:)\s*L?(\d+|end)?)?$/i.exec(lines) ?? []
  if (!from) throw new Error(`"${oneLine(lines, 40)}" is not a range of lines. Send it like "10-40".`)
  const end = dash ? Number(to) || Number.POSITIVE_INFINITY : Number(from)
  return { from: Math.min(Number(from), end), to: Math.max(Number(from), end) }
}

export function readRecallArguments(raw: unknown): RecallArguments {
  const args = unwrapped(raw)
  const ref = listed(field(args, "ref", "refs", "id", "ids", "messageid", "blockid"), ", ")
  const query = text(field(args, "query", "search", "text"))
  if (!ref && !query?.trim()) throw new Error('Send {"ref": "<ref>"} for an original, or {"query": "text"} to search.')
  if (ref && ref.length > LIMITS.refListLength) {
    throw new Error(
      `The list of refs is over ${LIMITS.refListLength} characters. Ask for fewer, or for a range of them.`,
    )
  }
  if (query && query.length > LIMITS.queryLength) {
    throw new Error(`The query is over ${LIMITS.queryLength} characters. Search for a part of it.`)
  }
  const lines = listed(field(args, "lines", "line", "range"), "-")
  if (lines) parseLines(lines)
  const page = Math.max(1, Math.floor(Number(text(field(args, "page")))) || 1)
  return { ref, query, lines, scope: readScope(text(field(args, "scope"))?.trim()), page }
}

export function readLoadArguments(raw: unknown): { load: string[]; query?: string } {
  const args = unwrapped(raw)
  const names = listed(field(args, "load", "names", "name", "tools", "tool"), ",") ?? ""
  const load = [...new Set(names.split(/[\s,]+/).filter(Boolean))]
  const query = text(field(args, "query", "search"))?.trim() || undefined
  if (!load.length && !query)
    throw new Error('Send {"load": ["<tool>"]} to load tools, or {"query": "words"} to find some.')
  if (load.length > LIMITS.tools || names.length > LIMITS.tools * LIMITS.nameLength)
    throw new Error(`Too many names: send at most ${LIMITS.tools}, or a server's name.`)
  if (query && query.length > LIMITS.queryLength) throw new Error(`The query is over ${LIMITS.queryLength} characters.`)
  return { load, query }
}

function readScope(scope = ""): RecallArguments["scope"] {
  if (/^project$/i.test(scope)) return "project"
  if (/^((this |current )?session|this|current|null|none)?$/i.test(scope)) return undefined
  throw new Error(`There is no scope "${oneLine(scope, 40)}". Send "project" for other sessions, or leave it out.`)
}
