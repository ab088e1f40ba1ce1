// Which MCP tools are left out of a request until the model loads them, and which come together.

import type { Config } from "../config/schema.ts"
import { type McpTool, toolPrefix } from "../conversation/mcp-tool.ts"
import type { Conversation } from "../conversation/message.ts"
import { type EstimatedTokens, sum } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { coldCause } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import { matchesName } from "../text/wildcard.ts"
import type { Snapshot } from "./snapshot.ts"
import { MCP_TOOLS } from "./tuning.ts"

export const schemaTokens = (tools: readonly McpTool[]): EstimatedTokens =>
  sum(tools, ({ tokens = 0, hostDefers }) => (hostDefers ? 0 : tokens))

export const isAlwaysLoaded = ({ mcp }: Config, { name, server }: McpTool): boolean =>
  mcp.alwaysLoaded.some((pattern) => matchesName(pattern, server) || matchesName(pattern, name))

export const deferrable = (config: Config, tools: readonly McpTool[]): McpTool[] =>
  tools.filter((tool) => tool.tokens !== undefined && !tool.hostDefers && !isAlwaysLoaded(config, tool))

/** Leaving tools out of a session that is under way rewrites its cache. With no `last` request, none is known to be warm. */
export function paysToStart(tools: readonly McpTool[], last: Snapshot | undefined, now: number): boolean {
  if (!last || coldCause(last, now)) return true
  const freed = toProviderTokens(last.calibration, schemaTokens(tools))
  const rest = Math.max(0, last.requestTokens - freed)
  const rewrite = requestCost(last, rest, 0) - requestCost(last, rest, rest)
  return rewrite <= requestCost(last, freed, freed) * MCP_TOOLS.paybackRequests
}

/** In dollars. The tools head the cache, so a change to them has the system prompt written again too. */
export function frameRewriteUsd(last: Snapshot | undefined, tokens = last?.calibration.frame ?? 0): number {
  return last?.model.prices.input ? (requestCost(last, tokens, 0) - requestCost(last, tokens, tokens)) / 1e6 : 0
}

export const callsTo = (history: Conversation, tools: readonly McpTool[]): number =>
  sum(history, ({ calls }) => calls.filter(({ aliases }) => tools.some(({ name }) => aliases.includes(name))).length)

/** "listPullRequests" has "list", "pull" and "request". */
const wordsIn = (text: string): string[] =>
  (
    text
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\d]{2,}/gu) ?? []
  ).map((word) => word.replace(/(?<=..)s$/, ""))

const ownName = ({ name, server }: McpTool): string => name.slice(toolPrefix(server).length)

/** Those that have any of the words, the best first. A word counts for more the fewer tools have it. */
function byWords(words: readonly string[], tools: readonly McpTool[], textOf: (tool: McpTool) => string[]): McpTool[] {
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

export const matchingTools = (query: string, tools: readonly McpTool[]): McpTool[] =>
  byWords(wordsIn(query), tools, ({ name, description = "" }) => [name, `${name} ${description}`])

/** They say what a tool does, and nothing of what to. */
const VERBS = new Set(wordsIn("get list search find read create add update set edit delete remove"))

/**
 * Each load rewrites the cache, so what is likely to be wanted next comes with it: all that is left of a small server,
 * or else the server's tools that are about the same thing, as "get_issue" and "add_issue_comment" are.
 */
export function relatedTools(wanted: readonly McpTool[], unloaded: readonly McpTool[]): McpTool[] {
  let room: EstimatedTokens = MCP_TOOLS.relatedTokens
  return [...new Set(wanted.map(({ server }) => server))].flatMap((server) => {
    const others = unloaded.filter((tool) => tool.server === server && !wanted.includes(tool))
    const subjects = wanted.flatMap((tool) => (tool.server === server ? wordsIn(ownName(tool)) : []))
    const nouns = subjects.filter((word) => !VERBS.has(word))
    const candidates = schemaTokens(others) <= room ? others : byWords(nouns, others, (tool) => [ownName(tool)])
    return candidates.filter(({ tokens = 0 }) => {
      const fits = tokens <= room
      if (fits) room -= tokens
      return fits
    })
  })
}
