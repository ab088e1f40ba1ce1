// Which MCP tools are left out of a request until the model loads them, and which come together.
//
// To hide a tool is to bet that it will not be wanted. The bet wins the tool's size on every request, and loses a rewrite
// of the whole cache on a load. The loss has a bound because one way out is always kept affordable: to send every tool,
// after which nothing more can be lost. A session takes it when growing, or one more load, would make it too dear.

import type { Config } from "../config/schema.ts"
import { is } from "../conversation/call.ts"
import type { HostTools, McpTool } from "../conversation/mcp-tool.ts"
import { type Conversation, isStep } from "../conversation/message.ts"
import { type EstimatedTokens, type ProviderTokens, sum } from "../conversation/tokens.ts"
import { requestSize, toProviderTokens } from "../cost/calibration.ts"
import { cachedTokens, coldCause, stillCached } from "../cost/forecast.ts"
import { requestCost } from "../cost/savings.ts"
import { LOAD } from "../prompts.ts"
import { matchesName } from "../text/wildcard.ts"
import { newestTokens, smallestRequest } from "./emergency/cut.ts"
import { REACH } from "./retention/classes.ts"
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

const requestsAhead = ({ ledger }: Snapshot): number => Math.max(MCP_TOOLS.requestsAhead, ledger.requestCount)

/** What is left of the window beside all that no batch would take. A result that is too large to send is not counted. */
const freeRoom = (snapshot: Snapshot, reach = REACH.emergency): ProviderTokens =>
  snapshot.limits.hardLimit - smallestRequest(snapshot, reach) + newestTokens(snapshot)

/** The tools that the next request is to go without. Undefined if it is to have all of them, and no `dcp_tools`. */
export function toolsToHide(snapshot: Snapshot, { mcp, others }: HostTools, now: number): Tools | undefined {
  const { config, ledger, limits, requestTokens, off } = snapshot
  const candidates = deferrable(config, mcp)
  const least = ledger.mcp.onDemand ? 0 : MCP_TOOLS.onDemandAbove
  if (!config.mcp.onDemand || !others.includes(LOAD) || schemaTokens(candidates) <= least) return undefined
  const hidden = hiddenAmong(ledger, candidates)
  if (off) return hidden.length && requestTokens + sizeOf(snapshot, hidden) > limits.ceiling ? hidden : undefined

  const sent = candidates.filter((tool) => !hidden.includes(tool))
  const called = new Set(sent.length ? namesCalled(historyOf(snapshot)) : [])
  const wasAskedFor = ({ name }: McpTool): boolean => ledger.mcp.loaded.has(name) || called.has(name)
  const unasked = sent.filter((tool) => !wasAskedFor(tool))
  const bet = weighBet(snapshot, sizeOf(snapshot, hidden), sizeOf(snapshot, unasked), now)
  // Over the limit a batch is due, which takes the cache anyway.
  const isOver = requestTokens > limits.max
  const isShort = isOver || (ledger.rewritten.size > 0 && requestTokens > limits.max * LIMIT_IN_SIGHT)
  const leaving = [
    ...(isOver || bet === "raise" ? unasked : []),
    ...(isShort ? longUnused(snapshot, sent.filter(wasAskedFor)) : []),
  ]
  if (isOver) leaving.push(...crowdedOut(snapshot, sent, leaving))
  if (leaving.length) return candidates.filter((tool) => hidden.includes(tool) || leaving.includes(tool))
  return ledger.mcp.hidden && (bet === "end" ? [] : hidden)
}

/** Whether to hide `more` tools as well, to keep those `hidden`, or to send them all. */
function weighBet(
  snapshot: Snapshot,
  hidden: ProviderTokens,
  more: ProviderTokens,
  now: number,
): "raise" | "keep" | "end" {
  const { calibration, conversation, ledger, limits, requestTokens } = snapshot
  const cold = coldCause(snapshot, now)
  // The host has just had all of the cache written again, so next to that a load is no great loss.
  if (cold === "tools") return "raise"
  const whole = requestTokens + hidden
  const plainCached = cold ? 0 : requestSize(calibration, cachedTokens(snapshot, new Set()).cached) + hidden
  // With no plugin there would have been no load, and so one request fewer.
  const isAfterLoad = conversation.at(-1)?.calls.some((call) => is(call, "load"))
  const plainBill = ledger.bill.plainCost + (isAfterLoad ? 0 : requestCost(snapshot, whole, plainCached))
  const least = requestCost(snapshot, requestSize(calibration, MCP_STAKE.tokens - ledger.mcp.tokens), 0)
  const stake = Math.max(plainBill * MCP_STAKE.shareOfBill, least)
  // The share of the stake that is lost if the session pays `cost`, and then sends every tool.
  const lostAfter = (cost: number): number =>
    (ledger.bill.cost + cost + requestCost(snapshot, whole, 0) - plainBill) / stake
  const cached = stillCached(snapshot, now)
  const keeping = requestCost(snapshot, requestTokens, cached)
  const raising = requestCost(snapshot, Math.max(0, requestTokens - more), 0)
  const pays = more > 0 && raising - keeping <= requestCost(snapshot, more, more) * requestsAhead(snapshot)
  if (pays && lostAfter(raising) <= (cold ? 1 : MCP_STAKE.shareToRaise)) return "raise"
  // Once the way out is beyond the stake, to take it would only make the loss certain, unless the cache is lost anyway.
  return (!cached || lostAfter(0) <= 1) && lostAfter(keeping) > 1 && whole <= limits.max ? "end" : "keep"
}

/** A tool that was loaded lately is yet to be used, unless the request cannot be sent with it. */
function longUnused(snapshot: Snapshot, tools: Tools): McpTool[] {
  const { mcp, requestCount } = snapshot.ledger
  const inUse = new Set(namesCalled(historyOf(snapshot).filter(isStep).slice(-STEPS_NEEDED.mcpTool)))
  const unused = tools.filter(({ name }) => !inUse.has(name))
  const isNew = ({ name }: McpTool): boolean => requestCount - (mcp.loaded.get(name) ?? 0) < STEPS_NEEDED.mcpTool
  return unused.some(isNew) && freeRoom(snapshot) > 0 ? unused.filter((tool) => !isNew(tool)) : unused
}

/**
 * The tools in use with which no request could be sent, as after a switch to a smaller model. No step could then pass for
 * them to fall out of use, so they give way at once, the least lately called first.
 */
function crowdedOut(snapshot: Snapshot, sent: Tools, leaving: Tools): McpTool[] {
  const staying = sent.filter((tool) => !leaving.includes(tool))
  if (!staying.length) return []
  const room = freeRoom(snapshot, REACH.lastResort) + sizeOf(snapshot, sent)
  // With no room even without them, they are not what is in the way.
  if (room <= 0 || sizeOf(snapshot, staying) <= room) return []
  const called = namesCalled(historyOf(snapshot))
  const latestFirst = staying.toSorted((a, b) => called.lastIndexOf(b.name) - called.lastIndexOf(a.name))
  const kept = within(snapshot, room * MCP_TOOLS.shareOfRoom, latestFirst)
  return staying.filter((tool) => !kept.includes(tool))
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
  const rewrite = requestCost(snapshot, requestTokens, 0)
  const carrying = rewrite + requestCost(snapshot, requestTokens, requestTokens) * requestsAhead(snapshot)
  const worth = (requestTokens * rewrite * (ledger.mcp.loads + 1)) / carrying
  const budget = Math.min(room - sizeOf(snapshot, wanted), worth)
  const ofServers = rest.filter((tool) => wanted.some(({ server }) => server === tool.server))
  const likely = onSameSubject(wanted, ofServers)
  const group = [rest, ofServers].find((tools) => sizeOf(snapshot, tools) <= budget) ?? []
  return { fitting, more: within(snapshot, budget, [...new Set([...likely, ...group])]) }
}
