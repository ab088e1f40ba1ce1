// dcp_tools: finds the MCP tools that a request goes without, and loads them.

import { nearest } from "../config/nearest.ts"
import type { HostTools, McpTool } from "../conversation/mcp-tool.ts"
import { requestCost } from "../cost/savings.ts"
import { hiddenAmong, planLoad, sizeOf } from "../policy/mcp.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { findTools, toolsNamed } from "../policy/tool-search.ts"
import type { Session } from "../session/session.ts"
import { oneLine } from "../text/clip.ts"
import { formatTokens, listSome } from "../text/format.ts"
import { readLoadArguments } from "./arguments.ts"

const MOST_MATCHES = 12
const MOST_LISTED = 40
const MOST_FAULTS = 8
const DESCRIPTION_LENGTH = 160

const names = (tools: readonly McpTool[]): string[] => tools.map(({ name }) => name)

/** Rejects with a message for the model. */
export function loadTools(session: Session, raw: unknown): Promise<string> {
  return session.run(async () => {
    const { load, query } = readLoadArguments(raw)
    const { hostTools, lastGood } = session
    if (!session.ledger.mcp.hidden) return "Every tool is loaded already."
    if (!hostTools || !lastGood)
      throw new Error("opencode has not said which tools it has. Try again in your next step.")
    const loading = load.length ? [await loadNamed(session, lastGood, load, hostTools)] : []
    return [...loading, ...(query ? [listMatches(session, query, hostTools.mcp)] : [])].join("\n")
  })
}

async function loadNamed(
  session: Session,
  last: Snapshot,
  asked: string[],
  { mcp, others }: HostTools,
): Promise<string> {
  const { ledger, journal } = session
  const builtIn = asked.filter((name) => others.includes(name))
  const named = asked.filter((name) => !builtIn.includes(name)).map((name) => ({ name, tools: toolsNamed(name, mcp) }))
  const missing = named.filter(({ tools }) => !tools.length)
  const faults = missing.slice(0, MOST_FAULTS).map(({ name }) => {
    const guess = nearest(name.slice(0, 200), names(mcp))
    return `There is no tool "${oneLine(name, 80)}".${guess ? ` Did you mean ${guess}?` : ""}`
  })
  if (missing.length > faults.length) faults.push(`Nor is there one for ${missing.length - faults.length} more names.`)
  if (missing.length === asked.length) throw new Error(faults.join(" "))

  const found = [...new Set(named.flatMap(({ tools }) => tools))]
  const wanted = hiddenAmong(ledger, found)
  // Another call of this same step may have loaded some.
  const hidden = hiddenAmong(ledger, mcp)
  const added = sizeOf(last, hiddenAmong(last.ledger, mcp)) - sizeOf(last, hidden)
  const snapshot = { ...last, ledger, requestTokens: last.requestTokens + added }
  const { fitting, more } = wanted.length ? planLoad(snapshot, wanted, hidden) : { fitting: [], more: [] }
  if (fitting.length) {
    const { frame } = last.calibration
    const frameUsd = last.model.prices.input ? (requestCost(last, frame, 0) - requestCost(last, frame, frame)) / 1e6 : 0
    await journal.commit({ type: "tools", loaded: names([...fitting, ...more]), frameUsd })
  }

  const left = wanted.filter((tool) => !fitting.includes(tool))
  const lists: [label: string, some: string[]][] = [
    ["Loaded, for your next step on", names(fitting)],
    ["With them", names(more)],
    ["Loaded already", [...builtIn, ...names(found.filter((tool) => !wanted.includes(tool) && !tool.hostDefers))]],
    ["These need no loading, and are called through execute", names(found.filter(({ hostDefers }) => hostDefers))],
    [`Not loaded, since the context has no room for their ${formatTokens(sizeOf(last, left))} tokens`, names(left)],
  ]
  const lines = lists.flatMap(([label, some]) => (some.length ? `${label}: ${listSome(some, MOST_LISTED)}.` : []))
  return [...lines, ...faults].join("\n")
}

function listMatches({ ledger }: Session, query: string, tools: readonly McpTool[]): string {
  const { matches, named } = findTools(query, tools)
  if (!matches.length) return "No MCP tool has any of those words in its name or description."
  const shown = matches.slice(0, Math.max(named, MOST_MATCHES))
  const lines = shown.map(({ name, description, hostDefers }) => {
    const state = hostDefers ? " (called through execute)" : ledger.mcp.hidden?.includes(name) ? "" : " (loaded)"
    return `${name}${state}${description ? `: ${oneLine(description, DESCRIPTION_LENGTH)}` : ""}`
  })
  const best = matches.length > shown.length ? `The best ${shown.length} of ${matches.length} matches` : "Matches"
  return [`${best}. Load those that you need:`, ...lines].join("\n")
}
