// Which MCP tools are left out of a request until the model loads them, and which come together.
//
// To hide a tool is to bet that it will not be wanted. The bet wins the tool's size on every request, and loses a rewrite
// of the whole cache on a load. The loss has a bound because one way out is always kept affordable: to send every tool,
// after which nothing more can be lost. A session takes it when growing, or one more load, would make it too dear.

import type { Config } from "../config/schema.ts"
import type { McpTool } from "../conversation/mcp-tool.ts"
import { type Conversation, isStep } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { inputRate } from "../cost/cache.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import { coldCause, stillCached } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import { LOAD } from "../prompts.ts"
import { matchesName } from "../text/wildcard.ts"
import { newestTokens, smallestRequest } from "./emergency/cut.ts"
import { REACH } from "./retention/levels.ts"
import { historyOf, type Snapshot } from "./snapshot.ts"
import { onSameSubject } from "./tool-search.ts"
import { LIMIT_IN_SIGHT, MCP_STAKE, MCP_TOOLS, STEPS_NEEDED } from "./tuning.ts"

type Tools = readonly McpTool[]

export const schemaTokens = (tools: Tools): EstimatedTokens =>
  sum(tools, ({ tokens = 0, hostDefers }) => (hostDefers ? 0 : tokens))

export const sizeOf = ({ calibration }: Snapshot, tools: Tools): ProviderTokens =>
  toProviderTokens(calibration, schemaTokens(tools))

const isAlwaysLoaded = ({ mcp }: Config, { name, server }: McpTool): boolean =>
  mcp.alwaysLoaded.some((pattern) => matchesName(pattern, server) || matchesName(pattern, name))

const deferrable = (config: Config, tools: Tools): McpTool[] =>
  tools.filter((tool) => tool.tokens !== undefined && !tool.hostDefers && !isAlwaysLoaded(config, tool))

export function hiddenAmong({ mcp }: Snapshot["ledger"], tools: Tools): McpTool[] {
  const hidden = new Set(mcp.hidden)
  return tools.filter(({ name }) => hidden.has(name))
}

/** A name for each call, and for each tool that it ran in its turn. */
export const namesCalled = (messages: Conversation): string[] =>
  messages.flatMap(({ calls }) => calls.flatMap(({ aliases }) => aliases))

/** What a request of this size costs more when none of it is cached. */
export const rewriteCost = (snapshot: Snapshot, size: ProviderTokens): number =>
  requestCost(snapshot, size, 0) - requestCost(snapshot, size, size)

const requestsAhead = ({ ledger }: Snapshot): number => Math.max(MCP_TOOLS.requestsAhead, ledger.requestCount)

/** The share of its stake that the session has lost, once it has paid `cost` more and would have paid `plain` with no plugin. */
function stakeLost({ ledger: { bill }, model, requestTokens }: Snapshot, cost: number, plain: number): number {
  const plainCost = bill.plainCost + plain
  const stake = Math.max(plainCost * MCP_STAKE.shareOfBill, MCP_STAKE.tokens * inputRate(model, requestTokens))
  return (bill.cost + cost - plainCost) / stake
}

/** What is left of the window beside all that no batch would take. A result that is too large to send is not counted. */
const freeRoom = (snapshot: Snapshot): ProviderTokens =>
  snapshot.limits.hardLimit - smallestRequest(snapshot, REACH.emergency) + newestTokens(snapshot)

/** The tools that the next request is to go without. Undefined if it is to have all of them, and no `dcp_tools`. */
export function toolsToHide(
  snapshot: Snapshot,
  tools: Tools,
  others: readonly string[],
  now: number,
): Tools | undefined {
  const { config, ledger, limits, requestTokens, off } = snapshot
  const candidates = deferrable(config, tools)
  const hidden = hiddenAmong(ledger, candidates)
  const whole = requestTokens + sizeOf(snapshot, hidden)
  if (!config.mcp.onDemand || !others.includes(LOAD) || !candidates.length) return undefined
  if (off) return hidden.length && whole > limits.ceiling ? hidden : undefined
  const isWorthIt = ledger.mcp.onDemand || schemaTokens(candidates) > MCP_TOOLS.onDemandAbove
  if (!isWorthIt) return undefined

  const cold = coldCause(snapshot, now)
  const cached = stillCached(snapshot, now)
  const plain = requestCost(snapshot, whole, cold ? 0 : (ledger.requests.at(-1)?.size ?? 0) + sizeOf(snapshot, hidden))
  const usual = requestCost(snapshot, requestTokens, cached)
  const sendingAll = requestCost(snapshot, whole, 0)

  const sent = candidates.filter((tool) => !hidden.includes(tool))
  const called = new Set(sent.length ? namesCalled(historyOf(snapshot)) : [])
  const unasked = sent.filter(({ name }) => !ledger.mcp.loaded.has(name) && !called.has(name))
  const freed = sizeOf(snapshot, unasked)
  const hiding = requestCost(snapshot, Math.max(0, requestTokens - freed), 0)
  const pays = hiding - usual <= requestCost(snapshot, freed, freed) * requestsAhead(snapshot)
  const isSafe =
    cold === "tools" || stakeLost(snapshot, hiding + sendingAll, plain) <= (cold ? 1 : MCP_STAKE.shareToRaise)
  // Over the limit a batch is due, which takes the cache anyway.
  const isOver = requestTokens > limits.max
  const isShort = isOver || (ledger.rewritten.size > 0 && requestTokens > limits.max * LIMIT_IN_SIGHT)
  const idle = isShort ? longUnused(snapshot, sent) : []
  const leaving = new Set([...hidden, ...(isOver || (pays && isSafe) ? unasked : [])])
  for (const tool of idle) if (!unasked.includes(tool)) leaving.add(tool)
  if (leaving.size > hidden.length) return candidates.filter((tool) => leaving.has(tool))

  const isLastWayOut = stakeLost(snapshot, sendingAll, plain) <= 1 && stakeLost(snapshot, usual + sendingAll, plain) > 1
  return ledger.mcp.hidden && (isLastWayOut && cold !== "tools" && whole <= limits.max ? [] : hidden)
}

/** A tool that was loaded lately is yet to be used, unless the request cannot be sent with it. */
function longUnused(snapshot: Snapshot, tools: Tools): McpTool[] {
  const { mcp, requestCount } = snapshot.ledger
  const inUse = new Set(namesCalled(historyOf(snapshot).filter(isStep).slice(-STEPS_NEEDED.tool)))
  const unused = tools.filter(({ name }) => !inUse.has(name))
  const isNew = ({ name }: McpTool): boolean => requestCount - (mcp.loaded.get(name) ?? 0) < STEPS_NEEDED.tool
  return unused.some(isNew) && freeRoom(snapshot) > 0 ? unused.filter((tool) => !isNew(tool)) : unused
}

/** The first of `tools`, less any for which there is no more room. */
function within(snapshot: Snapshot, room: ProviderTokens, tools: Tools): McpTool[] {
  let left = room
  return tools.filter((tool) => {
    const fits = sizeOf(snapshot, [tool]) <= left
    if (fits) left -= sizeOf(snapshot, [tool])
    return fits
  })
}

/**
 * Those of the `wanted` tools that fit, and the `more` that come with them: as much as can be carried for the rest of the
 * session at the price of the rewrites so far. That is everything, the whole server, or its tools on the same subject.
 */
export function planLoad(snapshot: Snapshot, wanted: Tools, hidden: Tools): { fitting: McpTool[]; more: McpTool[] } {
  const { ledger, requestTokens } = snapshot
  const room = freeRoom(snapshot) * MCP_TOOLS.shareOfRoom
  const fitting = within(snapshot, room, wanted)
  if (fitting.length < wanted.length) return { fitting, more: [] }

  const rest = hidden.filter((tool) => !wanted.includes(tool))
  const size = requestTokens + sizeOf(snapshot, wanted)
  const thisAndNext = rewriteCost(snapshot, size) + requestCost(snapshot, size + sizeOf(snapshot, rest), 0)
  const carrying = requestCost(snapshot, size, 0) + requestCost(snapshot, size, size) * requestsAhead(snapshot)
  const worth = (size * requestCost(snapshot, requestTokens, 0) * (ledger.mcp.loads + 1)) / carrying
  const isLastLoad = stakeLost(snapshot, thisAndNext, 0) > MCP_STAKE.shareToRaise
  const budget = Math.min(room - sizeOf(snapshot, wanted), isLastLoad ? room : worth)
  const ofServers = rest.filter((tool) => wanted.some(({ server }) => server === tool.server))
  const likely = onSameSubject(wanted, ofServers)
  const group = [rest, ofServers].find((tools) => isLastLoad || sizeOf(snapshot, tools) <= budget) ?? []
  return { fitting, more: within(snapshot, budget, [...new Set([...likely, ...group])]) }
}
