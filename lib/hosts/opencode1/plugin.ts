import { join } from "node:path"
import type { Hooks, Plugin } from "@opencode-ai/plugin"
import { findLegacyPlugin } from "../../legacy/detect.ts"
import type { Stages } from "../../pipeline/render.ts"
import { LOAD } from "../../prompts.ts"
import { start } from "../start.ts"
import { createApi, type HostSession } from "./api.ts"
import { ChatNotices } from "./chat-notices.ts"
import { commandHooks, commandNames } from "./commands.ts"
import { type HostConfig, registerAgentAndPermissions, registerCommands } from "./configure.ts"
import { createHost, ownerName, readSessionInfo, stamp } from "./host.ts"
import { McpTools } from "./mcp.ts"
import { McpSizes } from "./mcp-sizes.ts"
import { ModelCatalog } from "./models.ts"
import { Permissions } from "./permissions.ts"
import { type Adapter, requestHooks } from "./requests.ts"
import { sidebarUpdates } from "./sidebar-updates.ts"
import { SummarizerSessions } from "./summarizer.ts"
import { loadTool, toolHooks } from "./tools.ts"

type HostEvent =
  Parameters<NonNullable<Hooks["event"]>>[0]["event"] | { type: "mcp.tools.changed"; properties: { server: string } }

/** The plugin as opencode 1 loads it. */
export const createServer =
  (stages?: Stages): Plugin =>
  async ({ client, directory, worktree }, options) => {
    const api = createApi(client)
    const [catalog, summarizers, notices] = [new ModelCatalog(api), new SummarizerSessions(api), new ChatNotices(api)]
    const permissions = new Permissions(api)
    const mcp = new McpTools(api, permissions)
    // Outside a repository the host calls "/" the worktree.
    const projectRoot = worktree && worktree !== "/" ? worktree : directory
    const runtime = start(
      (_store, rows) => ({
        ...createHost(api, catalog, summarizers, notices, rows),
        mcpTools: (sessionID, agent) => mcp.list(sessionID, agent),
      }),
      { directory, projectRoot, options },
      stages,
    )
    if (!runtime) return {}

    const adapter: Adapter = { runtime, api, catalog, summarizers, mcp, permissions }
    let outputLimits: HostConfig["tool_output"]
    const updateSidebar = sidebarUpdates(runtime)
    const ownTools = toolHooks(runtime, permissions, () => outputLimits)
    const hooks: Hooks = {
      ...requestHooks(adapter),
      ...ownTools,
      // The host reads this once every plugin has had its turn at the config, and a later one may add a server.
      get tool() {
        if (runtime.legacyPlugin) return {}
        return { ...ownTools.tool, ...(mcp.sizes?.hasServers && { [LOAD]: loadTool(runtime) }) }
      },
      ...commandHooks(runtime, api, notices),
      config: async (typed) => {
        const config = typed as HostConfig
        outputLimits = config.tool_output
        catalog.reserved = config.compaction?.reserved
        adapter.compactionModel = config.agent?.compaction?.model
        runtime.legacyPlugin = findLegacyPlugin(
          (config.plugin ?? []).map((entry) => (Array.isArray(entry) ? entry[0] : entry)),
        )
        registerCommands(config, commandNames(runtime))
        if (runtime.legacyPlugin) return
        registerAgentAndPermissions(config, runtime.config)
        mcp.sizes = new McpSizes(join(runtime.store.root, "mcp"), () => config.mcp ?? {})
      },
      event: ({ event }) => {
        updateSidebar(event)
        return follow(adapter, event).catch(() => undefined)
      },
      dispose: async () => {
        runtime.texts.clear()
        runtime.sessions.close()
      },
    }
    return hooks
  }

async function follow({ runtime, api, summarizers, mcp }: Adapter, event: HostEvent): Promise<void> {
  switch (event.type) {
    case "session.created": {
      // At once, so that the fork keeps its blocks if the parent is deleted before the fork's first turn.
      const session = event.properties.info as HostSession
      const { fork } = readSessionInfo(session)
      if (!fork) return
      runtime.store.inherit(session.id, fork.parent)
      return stamp(api, session.id)
    }
    case "session.deleted":
      runtime.texts.forget(event.properties.info.id)
      return runtime.sessions.remove(event.properties.info.id, ownerName())
    case "session.status": {
      const { sessionID, status } = event.properties
      if (status.type === "retry") summarizers.fail(sessionID, status.message)
      if (status.type === "idle") runtime.sessions.peek(sessionID)?.endTurn()
      return
    }
    case "message.updated": {
      const { info } = event.properties
      const session = runtime.sessions.peek(info.sessionID)
      const isAborted = info.role === "assistant" && info.error?.name === "MessageAbortedError"
      return isAborted ? session?.interrupt() : undefined
    }
    case "mcp.tools.changed":
      return mcp.toolsChanged(event.properties.server)
    case "message.removed":
    case "message.part.removed": {
      const { sessionID } = event.properties
      runtime.texts.forget(sessionID)
      runtime.sessions.peek(sessionID)?.interrupt()
      return runtime.sessions.peek(sessionID)?.forgetHistory()
    }
  }
}
