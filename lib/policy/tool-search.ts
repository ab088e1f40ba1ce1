// Finds MCP tools by their names and descriptions, however the model spells them.

import { type McpTool, toolPrefix } from "../conversation/mcp-tool.ts"
import { sum } from "../conversation/tokens.ts"

type Tools = readonly McpTool[]

const WORD = /[\p{L}\d]+/gu

/** "listPullRequests" has "list", "pull" and "requests". */
const partsOf = (text: string): string[] =>
  text
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, " ")
    .toLowerCase()
    .match(WORD) ?? []

/** Without plurals. "GitHub" has "github" too. */
const wordsIn = (text: string): string[] =>
  [...partsOf(text), ...partsOf(text.toLowerCase())].map((word) => word.replace(/(?<=..)s$/, ""))

const ownName = ({ name, server }: McpTool): string => name.slice(toolPrefix(server).length)

/** From the strictest: as it is written, without case and separators, and with its words in any order. */
const SPELLINGS: ((name: string) => string)[] = [
  (name) => name,
  (name) => partsOf(name).join(""),
  (name) => partsOf(name).sort().join(),
]

/** The tool of this name, with or without its server's prefix, or all the tools of the server. */
export function toolsNamed(name: string, tools: Tools): McpTool[] {
  for (const spell of SPELLINGS) {
    const wanted = spell(name)
    const found = tools.filter((tool) => [tool.name, ownName(tool), tool.server].map(spell).includes(wanted))
    if (found.length) return found
  }
  return []
}

/** Those that have any of the words, the best first. A word counts for more the fewer tools have it. */
function byWords(words: readonly string[], tools: Tools, textOf: (tool: McpTool) => string[]): McpTool[] {
  const texts = tools.map((tool) => textOf(tool).map((text) => new Set(wordsIn(text))))
  const weights = [...new Set(words)].map((word) => {
    const having = texts.filter((fields) => fields.some((field) => field.has(word))).length
    return { word, weight: Math.log(1 + tools.length / (having || 1)) }
  })
  const score = (fields: Set<string>[] = []): number =>
    sum(weights, ({ word, weight }) => weight * fields.filter((field) => field.has(word)).length)
  return tools
    .map((tool, index) => ({ tool, score: score(texts[index]) }))
    .filter((one) => one.score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool)
}

/** The tools that the query names come first. `named` counts them. */
export function findTools(query: string, tools: Tools): { matches: McpTool[]; named: number } {
  const named = new Set(query.split(/[\s,;|]+/).flatMap((term) => orNone(toolsNamed(term, tools))))
  const ranked = byWords(wordsIn(query), tools, ({ name, description = "" }) => [name, `${name} ${description}`])
  return { matches: [...new Set([...named, ...ranked])], named: named.size }
}

/** A server's name in a query is one more word, and no wish to see all of its tools. */
const orNone = (found: McpTool[]): McpTool[] =>
  new Set(found.map(({ server }) => server)).size < found.length ? [] : found

/** They say what a tool does, and nothing of what to. */
const VERBS = new Set(wordsIn("get list search find read create add update set edit delete remove"))

/** Those of `others` that are about the same thing, as "get_issue" and "add_issue_comment" are. */
export function onSameSubject(wanted: Tools, others: Tools): McpTool[] {
  const nouns = wanted.flatMap((tool) => wordsIn(ownName(tool))).filter((word) => !VERBS.has(word))
  return byWords(nouns, others, (tool) => [ownName(tool)])
}
