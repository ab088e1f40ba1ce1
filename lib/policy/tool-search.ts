// Finds MCP tools by their names and descriptions, however the model spells them.

import { type McpTool, toolPrefix } from "../conversation/mcp-tool.ts"
import { createIndex, rank } from "../recall/ranking.ts"
import { distinct } from "../text/values.ts"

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
  distinct([...partsOf(text), ...partsOf(text.toLowerCase())]).map((word) => word.replace(/(?<=..)s$/, ""))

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

/** Those that have any of the words, the best first. Each field is ranked apart, so a long description hides no name. */
function byWords(words: readonly string[], tools: Tools, ...fields: ((tool: McpTool) => string)[]): McpTool[] {
  const scores = tools.map((tool) => ({ tool, score: 0 }))
  for (const field of fields) {
    const index = createIndex(tools.map((tool) => ({ text: wordsIn(field(tool)).join(" ") })))
    for (const { position, score, says } of rank([{ index }], distinct(words)).matches)
      if (says.length && scores[position]) scores[position].score += score
  }
  return scores
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool)
}

/** The tools that the query names come first. `named` counts them. */
export function findTools(query: string, tools: Tools): { matches: McpTool[]; named: number } {
  const named = new Set(query.split(/[\s,;|]+/).flatMap((term) => orNone(toolsNamed(term, tools))))
  const ranked = byWords(
    wordsIn(query),
    tools,
    ({ name }) => name,
    ({ name, description = "" }) => `${name} ${description}`,
  )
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
  return byWords(nouns, others, ownName)
}
