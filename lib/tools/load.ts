// dcp_tools: finds the MCP tools that a request goes without, and loads them.

import { nearest } from "../config/nearest.ts"
import type { McpTool } from "../conversation/mcp-tool.ts"
import { frameRewriteUsd, matchingTools, relatedTools } from "../policy/mcp.ts"
import type { Session } from "../session/session.ts"
import { oneLine } from "../text/clip.ts"
import { readLoadArguments } from "./arguments.ts"

const MOST_MATCHES = 12
const DESCRIPTION_LENGTH = 160

const names = (tools: readonly McpTool[]): string[] => tools.map(({ name }) => name)

/** Rejects with a message for the model. */
export function loadTools(session: Session, raw: unknown): Promise<string> {
  return session.run(async () => {
    const { load, query } = readLoadArguments(raw)
    if (!session.toolOffer) return "Every tool is loaded already."
    const { tools, hidden } = session.toolOffer
    // Another call of this same step may have loaded some.
    const unloaded = (): McpTool[] => hidden.filter(({ name }) => !session.ledger.mcp.loaded.has(name))
    const loading = load.length ? [await loadNamed(session, load, tools, unloaded())] : []
    return [...loading, ...(query ? [listMatches(query, tools, unloaded())] : [])].join("\n")
  })
}

async function loadNamed(
  session: Session,
  asked: readonly string[],
  tools: readonly McpTool[],
  unloaded: readonly McpTool[],
): Promise<string> {
  const named = (name: string): McpTool[] => tools.filter((tool) => tool.name === name || tool.server === name)
  const faults = asked.flatMap((name) => {
    if (named(name).length) return []
    const guess = names(tools).find((one) => one.endsWith(`_${name}`)) ?? nearest(name.slice(0, 200), names(tools))
    return `There is no tool "${oneLine(name, 80)}".${guess ? ` Did you mean ${guess}?` : ""}`
  })
  if (faults.length === asked.length) throw new Error(faults.join(" "))
  const found = [...new Set(asked.flatMap(named))]
  const wanted = found.filter((tool) => unloaded.includes(tool))
  const related = relatedTools(wanted, unloaded)
  if (wanted.length) {
    const { ledger, lastGood, journal } = session
    // Loads in one step share one rewrite.
    const usd = ledger.mcp.changedAfter === ledger.requestCount ? 0 : frameRewriteUsd(lastGood)
    await journal.commit({ type: "tools", loaded: names([...wanted, ...related]), usd })
  }
  const lists: [label: string, some: McpTool[]][] = [
    ["Loaded, for your next step on", wanted],
    ["With them", related],
    ["Loaded already", found.filter((tool) => !wanted.includes(tool))],
  ]
  return [
    ...lists.flatMap(([label, some]) => (some.length ? `${label}: ${names(some).join(", ")}.` : [])),
    ...faults,
  ].join("\n")
}

function listMatches(query: string, tools: readonly McpTool[], unloaded: readonly McpTool[]): string {
  const matches = matchingTools(query, tools)
  const where = tools.some(({ description }) => description) ? "name or description" : "name"
  if (!matches.length) return `No tool has any of those words in its ${where}.`
  const lines = matches.slice(0, MOST_MATCHES).map((tool) => {
    const about = tool.description ? `: ${oneLine(tool.description, DESCRIPTION_LENGTH)}` : ""
    return `${tool.name}${unloaded.includes(tool) ? "" : " (loaded)"}${about}`
  })
  const best = matches.length > MOST_MATCHES ? `The best ${MOST_MATCHES} of ${matches.length} matches` : "Matches"
  return [`${best} by ${where}. Load those that you need:`, ...lines].join("\n")
}
