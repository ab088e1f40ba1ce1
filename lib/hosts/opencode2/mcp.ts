// MCP tools on demand, for the servers that the user has taken out of this host's code mode.

import { type HostTools, type McpTool, toolPrefix } from "../../conversation/mcp-tool.ts"
import { estimateTokens } from "../../conversation/tokens.ts"
import { LOAD, LOAD_SPEC } from "../../prompts.ts"
import { notLoaded } from "../../session/frame.ts"
import type { Runtime } from "../../session/runtime.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { readLoadArguments } from "../../tools/arguments.ts"
import { loadTools } from "../../tools/load.ts"
import type { PluginContext } from "./api.ts"

export async function listMcpTools(context: PluginContext): Promise<McpTool[]> {
  const { data: servers } = await context.mcp.list()
  if (!servers.length) return []
  return (await context.tool.list()).flatMap(({ id, description, input, options }) => {
    const server = servers.find(({ name }) => toolPrefix(name) === `${options?.namespace}_`)?.name
    if (server === undefined) return []
    const tokens = estimateTokens(JSON.stringify({ name: id, description, input }))
    return { name: id, server, tokens, description, hostDefers: options?.codemode !== false }
  })
}

/** `offered` has the names of the tools in a request. Undefined if the host does not answer. */
export async function readHostTools(context: PluginContext, offered: string[]): Promise<HostTools | undefined> {
  const known = await withTimeout(TIMEOUT_MS.lookup, listMcpTools(context)).catch(() => undefined)
  if (!known) return undefined
  const sent = known.filter(({ name }) => offered.includes(name))
  return {
    mcp: known.filter((tool) => tool.hostDefers || sent.includes(tool)),
    others: offered.filter((name) => !sent.some((tool) => tool.name === name)),
    version: sent.map(({ tokens, description }) => `${tokens} ${description}`).join(),
  }
}

export async function hookMcpTools(context: PluginContext, runtime: Runtime): Promise<void> {
  await context.tool.transform((tools) =>
    tools.add({
      name: LOAD,
      description: LOAD_SPEC.description,
      input: LOAD_SPEC.schema,
      options: { codemode: false },
      execute: async (args, { sessionID }) => ({ content: await loadTools(runtime.sessions.get(sessionID), args) }),
    }),
  )

  await context.tool.hook("execute.before", (call) => {
    // This host validates against the schema next, so loose arguments are put into its shape first.
    if (call.tool === LOAD) call.input = JSON.parse(JSON.stringify(readLoadArguments(call.input)))
    const session = runtime.sessions.peek(call.sessionID)
    const refusal = session && notLoaded(session, call.tool)
    if (refusal) throw new Error(refusal)
  })
}
