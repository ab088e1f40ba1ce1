// What /dcp context and /dcp stats say of MCP tools.

import type { McpTool } from "../conversation/mcp-tool.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { hiddenAmong, namesCalled, sizeOf } from "../policy/mcp.ts"
import { TIMEOUT_MS, withTimeout } from "../session/timeouts.ts"
import { oneLine } from "../text/clip.ts"
import { formatMoney, formatTokens, plural } from "../text/format.ts"
import { addUnder } from "../text/values.ts"
import type { CommandContext } from "./command.ts"

/** A row for each server. Empty if there is none, or if the host does not say. */
export async function serverLines({ runtime, session, history, snapshot }: CommandContext): Promise<string[]> {
  const asked = runtime.host.mcpTools?.(session.id, session.seen?.agent ?? session.info?.agent)
  const all = (asked && (await withTimeout(TIMEOUT_MS.lookup, asked).catch(() => undefined))) ?? []
  const hidden = hiddenAmong(session.ledger, all)
  // The list may have tools that the agent is denied.
  const isOffered = ({ name }: McpTool): boolean => session.hostTools?.mcp.some((tool) => tool.name === name) ?? true
  const called = namesCalled(history)
  const size = (tools: McpTool[]): string => formatTokens(sizeOf(snapshot(), tools))

  const servers = new Map<string, McpTool[]>()
  for (const tool of all) addUnder(servers, tool.server, tool)
  const rows = [...servers].map(([server, tools]) => {
    const sent = tools.filter((tool) => !hidden.includes(tool) && isOffered(tool))
    const state = tools.every(({ hostDefers }) => hostDefers)
      ? `${plural(tools.length, "tool")}, deferred by opencode`
      : tools.some(({ tokens }) => tokens === undefined)
        ? `${sent.length} of ${plural(tools.length, "tool")} sent, size not known yet`
        : `${sent.length} of ${plural(tools.length, "tool")} sent, about ${size(sent)} of ${size(tools)}`
    const calls = called.filter((one) => tools.some(({ name }) => name === one))
    return `  ${oneLine(server, 20).padEnd(21)}${state}; ${plural(calls.length, "call")}`
  })
  return rows.length ? ["MCP servers:", ...rows] : []
}

/** For /dcp stats. Undefined unless the session's tools are on demand. */
export function describeLoads({ mcp: { onDemand, loads, usd } }: Ledger): string | undefined {
  if (!onDemand) return undefined
  return `on demand; ${plural(loads, "load")} rewrote the cache${usd ? `, ${formatMoney(usd)} of it for the prompt and tools` : ""}`
}
