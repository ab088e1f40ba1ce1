// What /dcp context and /dcp stats say of MCP tools.

import type { McpTool } from "../conversation/mcp-tool.ts"
import { toProviderTokens } from "../cost/calibration.ts"
import type { Ledger } from "../ledger/ledger.ts"
import { callsTo, deferrable, schemaTokens } from "../policy/mcp.ts"
import { TIMEOUT_MS, withTimeout } from "../session/timeouts.ts"
import { oneLine } from "../text/clip.ts"
import { formatMoney, formatTokens, plural } from "../text/format.ts"
import { addUnder } from "../text/values.ts"
import type { CommandContext } from "./command.ts"

/** A row for each server. Empty if there is none, or if the host does not say. */
export async function serverLines({ runtime, session, history, snapshot }: CommandContext): Promise<string[]> {
  const asked = runtime.host.mcpTools?.(session.id, session.seen?.agent ?? session.info?.agent)
  const all = (asked && (await withTimeout(TIMEOUT_MS.lookup, asked).catch(() => undefined))) ?? []
  const { config, calibration, ledger, off } = snapshot()
  // Once this process has made a request, we know whether its agent could load tools at all.
  const isDeferring = ledger.mcp.onDemand && config.mcp.onDemand && !off && (!session.seen || session.toolOffer)
  const hidden = isDeferring ? deferrable(config, all).filter(({ name }) => !ledger.mcp.loaded.has(name)) : []
  const size = (tools: McpTool[]): string => formatTokens(toProviderTokens(calibration, schemaTokens(tools)))

  const servers = new Map<string, McpTool[]>()
  for (const tool of all) addUnder(servers, tool.server, tool)
  const rows = [...servers].map(([server, tools]) => {
    const sent = tools.filter((tool) => !hidden.includes(tool))
    const state = tools.every(({ hostDefers }) => hostDefers)
      ? `${plural(tools.length, "tool")}, deferred by opencode`
      : tools.some(({ tokens }) => tokens === undefined)
        ? `${sent.length} of ${plural(tools.length, "tool")} sent, size not known yet`
        : `${sent.length} of ${plural(tools.length, "tool")} sent, about ${size(sent)} of ${size(tools)}`
    return `  ${oneLine(server, 20).padEnd(21)}${state}; ${plural(callsTo(history, tools), "call")}`
  })
  return rows.length ? ["MCP servers:", ...rows] : []
}

/** For /dcp stats. Undefined unless the session's tools are on demand. */
export function describeLoads({ mcp: { onDemand, loads, usd } }: Ledger): string | undefined {
  if (!onDemand) return undefined
  return `on demand; ${plural(loads, "load")} rewrote the cache${usd ? `, ${formatMoney(usd)} of it for the prompt and tools` : ""}`
}
