// Decides, before each request, which of the host's MCP tools it goes without.

import { configFor, type Scope } from "../config/scopes.ts"
import type { McpTool } from "../conversation/mcp-tool.ts"
import type { Usage } from "../conversation/message.ts"
import { type EstimatedTokens, estimateTokens } from "../conversation/tokens.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { callsTo, deferrable, frameRewriteUsd, paysToStart, schemaTokens } from "../policy/mcp.ts"
import { MCP_TOOLS } from "../policy/tuning.ts"
import { LOAD_SPEC, unloadedText } from "../prompts.ts"
import { loadStoredHistory } from "./history.ts"
import { open } from "./open.ts"
import type { Runtime } from "./runtime.ts"
import type { Session } from "./session.ts"

/** What one request is to offer. With none, it has all of the host's tools, and not `dcp_tools`. */
export interface ToolOffer {
  tools: readonly McpTool[]
  hidden: readonly McpTool[]
  /** For the system prompt. */
  text: string
}

export interface ToolRequest extends Scope {
  /** Those that the host would let this request have. */
  tools: readonly McpTool[]
  /** False if the agent may not call `dcp_tools`. */
  canLoad: boolean
  /** A compaction or the like, which keeps the tools as they are and decides nothing. */
  isAside?: boolean
}

/** Sets `session.toolOffer`. Never rejects: after any fault, everything is sent. */
export async function offerTools(runtime: Runtime, session: Session, request: ToolRequest): Promise<void> {
  session.toolOffer = request.tools.length
    ? await session.run(() => decideOffer(runtime, session, request)).catch(() => undefined)
    : undefined
}

async function decideOffer(runtime: Runtime, session: Session, request: ToolRequest): Promise<ToolOffer | undefined> {
  const { tools, canLoad, isAside } = request
  runtime.reloadSettings()
  await open(runtime, session)
  const config = configFor(runtime.config, request)
  if (!canLoad || !config.enabled || !config.mcp.onDemand || session.ledger.off || session.journal.newer)
    return undefined
  const candidates = deferrable(config, tools)
  if (!session.ledger.mcp.onDemand) {
    if (isAside || schemaTokens(candidates) <= MCP_TOOLS.onDemandAbove) return undefined
    await startIfItPays(runtime, session, candidates)
  }
  const { onDemand, loaded } = session.ledger.mcp
  if (!onDemand || !candidates.length) return undefined
  const hidden = candidates.filter(({ name }) => !loaded.has(name))
  return { tools, hidden, text: unloadedText(hidden.map(({ name }) => name)) }
}

async function startIfItPays(runtime: Runtime, session: Session, candidates: readonly McpTool[]): Promise<void> {
  const { lastGood, journal } = session
  if (!paysToStart(candidates, lastGood, runtime.now())) return
  // What the session has called already, it will call again.
  const { all } = await loadStoredHistory(runtime, session)
  const used = candidates.filter((tool) => callsTo(all, [tool]) > 0).map(({ name }) => name)
  const { calibration } = lastGood ?? {}
  const rest = calibration && Math.max(0, calibration.frame - toProviderTokens(calibration, schemaTokens(candidates)))
  await journal.commit({ type: "tools", loaded: used, usd: frameRewriteUsd(lastGood, rest), starts: true })
}

const LOAD_TOKENS = estimateTokens(JSON.stringify([LOAD_SPEC.name, LOAD_SPEC.description, LOAD_SPEC.schema]))

/** How much larger the request's frame would be if every tool were sent. */
export const tokensLeftOut = ({ toolOffer }: Session): EstimatedTokens =>
  toolOffer ? schemaTokens(toolOffer.hidden) - estimateTokens(toolOffer.text) - LOAD_TOKENS : 0

/** A request with new tools misses the cache by our own doing, which says nothing of the cache or of the bill without us. */
export const withoutOwnMiss = ({ mcp, requestCount }: Ledger, usage: Usage | undefined): Usage | undefined =>
  usage && mcp.changedAfter === requestCount - 1 && requestCount > 1 ? { input: usage.input } : usage

/** For a call to a tool that the request went without. */
export function notLoaded({ toolOffer }: Session, name: string): string | undefined {
  if (!toolOffer?.hidden.some((tool) => tool.name === name)) return undefined
  const how = `${LOAD_SPEC.name} ${JSON.stringify({ load: [name] })}`
  return `${name} was not loaded, so nothing was done. Call ${how}, and then call it again in your next step.`
}
