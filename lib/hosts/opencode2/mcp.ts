// MCP tools on demand, for the servers that the user has taken out of this host's code mode.

import { type McpTool, toolPrefix } from "../../conversation/mcp-tool.ts"
import { estimateTokens } from "../../conversation/tokens.ts"
import { LOAD, LOAD_SPEC } from "../../prompts.ts"
import { notLoaded, offerTools } from "../../session/mcp.ts"
import type { Runtime } from "../../session/runtime.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { readLoadArguments } from "../../tools/arguments.ts"
import { loadTools } from "../../tools/load.ts"
import type { PluginContext } from "./api.ts"
import type { Summarizer } from "./summarizer.ts"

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

/** Before the hooks that prune, so that those see the request's frame as it is sent. */
export async function hookMcpTools(context: PluginContext, runtime: Runtime, summarizer: Summarizer): Promise<void> {
  await context.tool.transform((tools) =>
    tools.add({
      name: LOAD,
      description: LOAD_SPEC.description,
      input: LOAD_SPEC.schema,
      options: { codemode: false },
      execute: async (args, { sessionID }) => ({ content: await loadTools(runtime.sessions.get(sessionID), args) }),
    }),
  )

  for (const purpose of ["context", "compaction", "generate"] as const) {
    await context.session.hook(purpose, async (event) => {
      if (summarizer.pendingIn(event.sessionID)) return void delete event.tools[LOAD]
      const session = runtime.sessions.get(event.sessionID)
      const known = await withTimeout(TIMEOUT_MS.lookup, listMcpTools(context)).catch(() => [])
      await offerTools(runtime, session, {
        tools: known.filter(({ name }) => name in event.tools),
        model: `${event.model.providerID}/${event.model.id}`,
        agent: event.agent,
        canLoad: LOAD in event.tools,
        isAside: purpose !== "context",
      })
      const { hidden, text } = session.toolOffer ?? { hidden: [{ name: LOAD }] }
      for (const { name } of hidden) delete event.tools[name]
      if (text) event.system.push({ type: "text", text })
    })
  }

  await context.tool.hook("execute.before", (call) => {
    // This host validates against the schema next, so loose arguments are put into its shape first.
    if (call.tool === LOAD) call.input = JSON.parse(JSON.stringify(readLoadArguments(call.input)))
    const session = runtime.sessions.peek(call.sessionID)
    const refusal = session && notLoaded(session, call.tool)
    if (refusal) throw new Error(refusal)
  })
}
