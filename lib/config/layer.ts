import type { Node } from "jsonc-parser"
import type * as z from "zod"
import { oneLine } from "../text/clip.ts"
import { allowedShape, allowedValues, keyAdvice, valueAdvice } from "./advice.ts"
import { clamp, unquote } from "./clamp.ts"
import { olderToolsAdvice } from "./older-tools.ts"
import { GLOBAL_ONLY, type Group, INERT_KEYS, SETTINGS, type Setting } from "./settings.ts"
import { type Document, type Problem, parseDocument } from "./syntax.ts"

/** Past this many, a file is probably not a config at all. */
export const MAX_PROBLEMS = 20

export interface Assignment {
  path: string[]
  value: unknown
}

/** What one source says: its valid settings, and what is wrong with the others. */
export interface Layer {
  assignments: Assignment[]
  problems: Problem[]
  inert: string[]
  /** Whether the text is valid JSONC with a value in it, which a half-saved file is not. */
  complete: boolean
}

interface Reading extends Omit<Layer, "complete"> {
  document: Document
}

const quoted = (path: string[]): string => `"${oneLine(path.join("."), 80)}"`

/** Takes the message as a function because advice is slow to work out, and unused past the limit. */
function report({ document, problems }: Reading, node: Node, message: () => string): void {
  if (problems.length <= MAX_PROBLEMS) problems.push({ line: document.lineOf(node), message: message() })
}

function readEntries({ document }: Reading, object: Node): { key: string; keyNode: Node; node: Node }[] {
  return (object.children ?? []).flatMap(({ children: [keyNode, node] = [] }) =>
    keyNode && node && !document.isDamaged(keyNode) && !document.isDamaged(node)
      ? [{ key: String(keyNode.value), keyNode, node }]
      : [],
  )
}

/** Undefined for a value that does not apply: a bad one, or a null that means "inherit". */
function readValue(reading: Reading, node: Node, schema: z.ZodType, subject: string): unknown {
  const meant = unquote(schema, node.value)
  const value = clamp(schema, meant)
  const source = reading.document.sourceOf(node)
  if (source.includes("\uFFFD")) {
    report(reading, node, () => `${subject} has a character that is not UTF-8: ${source}. Save the file as UTF-8.`)
    return undefined
  }
  if (schema.safeParse(value).success) {
    if (value !== meant)
      reading.inert.push(`${subject.replaceAll('"', "")}: ${source} counts as ${JSON.stringify(value)}`)
    return value
  }
  if (node.type === "null") return undefined
  report(
    reading,
    node,
    () => `${subject} must be ${allowedValues(schema)}, not ${source}.${valueAdvice(schema, node.value)}`,
  )
  return undefined
}

function readSetting(reading: Reading, node: Node, setting: Setting, path: string[]): void {
  const assign = (value: unknown): void => {
    if (value !== undefined) reading.assignments.push({ path, value })
  }
  if (setting.kind === "value") {
    assign(readValue(reading, node, setting.accepts, quoted(path)))
  } else if (setting.kind === "group" && node.type === "object") {
    readGroup(reading, node, setting, path)
  } else if (setting.kind === "scopes" && node.type === "object") {
    for (const entry of readEntries(reading, node).filter(({ key }) => key !== "__proto__")) {
      readSetting(reading, entry.node, SETTINGS, [...path, entry.key])
    }
  } else if (setting.kind === "list" && node.type === "array") {
    const items = (node.children ?? []).filter((item) => !reading.document.isDamaged(item))
    const values = items.map((item) => readValue(reading, item, setting.accepts, `Each item of ${quoted(path)}`))
    assign(values.filter((value) => value !== undefined))
  } else if (setting.kind === "map" && node.type === "object") {
    const entries = readEntries(reading, node)
      .filter(({ key }) => key !== "__proto__")
      .map(({ key, node }) => [key, readValue(reading, node, setting.accepts, quoted([...path, key]))])
    assign(Object.fromEntries(entries.filter(([, value]) => value !== undefined)))
  } else if (node.type !== "null") {
    const source = reading.document.sourceOf(node)
    const subject = path.length ? quoted(path) : "The settings"
    report(reading, node, () => `${subject} must be ${allowedShape(setting, node.value)}, not ${source}.`)
  }
}

/** The setting's own name, without the model or agent that it is set for. */
const unscoped = (path: string[]): string[] =>
  path.length > 2 && SETTINGS.members.get(path[0] ?? "")?.kind === "scopes" ? path.slice(2) : path

function readGroup(reading: Reading, object: Node, group: Group, parent: string[]): void {
  for (const { key, keyNode, node } of readEntries(reading, object)) {
    const path = [...parent, key]
    const name = unscoped(path).join(".")
    const setting = group.members.get(key)
    const reason = INERT_KEYS.get(name)
    const fault = (message: () => string): void => report(reading, keyNode, message)
    if (unscoped(path) !== path && GLOBAL_ONLY.has(name)) {
      fault(() => `"${name}" cannot differ by model or agent. Move it out of "${path[0]}".`)
    } else if (setting) readSetting(reading, node, setting, path)
    else if (reason) reading.inert.push(`${path.join(".")}: ${reason}`)
    else if (name === "tools") fault(() => olderToolsAdvice(node))
    else if (key !== "$schema") fault(() => `Unknown key ${quoted(path)}. ${keyAdvice(key, group)}`)
  }
}

export function readLayer(text: string): Layer {
  const document = parseDocument(text)
  const reading: Reading = { document, assignments: [], problems: [...document.problems], inert: [] }
  const { root } = document
  // After a missing {, the first key looks like the whole value. The syntax error has said so.
  if (root && (root.type === "object" || !document.problems.length)) readSetting(reading, root, SETTINGS, [])
  const { assignments, problems, inert } = reading
  const complete = root !== undefined && !document.problems.length
  return { assignments, problems: problems.sort((a, b) => a.line - b.line), inert, complete }
}
