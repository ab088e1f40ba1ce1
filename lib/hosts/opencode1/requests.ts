// The hooks through which a request passes on its way to the provider.

import { setTimeout as tick } from "node:timers/promises"
import type { Hooks } from "@opencode-ai/plugin"
import { withoutEcho } from "../../conversation/markers.ts"
import type { Conversation } from "../../conversation/message.ts"
import { estimateTokens, sum } from "../../conversation/tokens.ts"
import type { Frame } from "../../cost/calibration.ts"
import { RESULT_LENGTH } from "../../cost/compaction.ts"
import type { View } from "../../pipeline/view.ts"
import { LOAD, SUMMARIZER_SYSTEM } from "../../prompts.ts"
import { offerText, systemText } from "../../session/frame.ts"
import { warnAboutSetup } from "../../session/notices.ts"
import { loadInfo } from "../../session/open.ts"
import { learnFromRefusal } from "../../session/refusal.ts"
import { reportFault, viewForRequest } from "../../session/request.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { viewForSideRequest } from "../../session/side-request.ts"
import { TIMEOUT_MS, withTimeout } from "../../session/timeouts.ts"
import { splitFrame } from "../reading/frame.ts"
import type { Api } from "./api.ts"
import { ownerName } from "./host.ts"
import type { McpTools } from "./mcp.ts"
import type { ModelCatalog } from "./models.ts"
import type { Permissions } from "./permissions.ts"
import { type HostMessage, isWellFormed, latestRefusal, read } from "./read.ts"
import { SUMMARIZER_AGENT, type SummarizerSessions } from "./summarizer.ts"
import { write } from "./write.ts"

type UserInfo = Extract<HostMessage["info"], { role: "user" }>

export interface Adapter {
  runtime: Runtime
  api: Api
  catalog: ModelCatalog
  summarizers: SummarizerSessions
  mcp: McpTools
  permissions: Permissions
  /** Set if the user has given native compaction a model of its own. */
  compactionModel?: string
}

/** What the host's built-in tools average beside their descriptions; the hook does not show their JSON schemas. */
const SCHEMA_TOKENS = 130

export function requestHooks(adapter: Adapter): Hooks {
  const { runtime, catalog, summarizers, mcp, permissions } = adapter
  const systemPrompts = new WeakMap<Session, readonly string[]>()
  const compacting = new WeakSet<Session>()

  // The system prompt is built after the messages, so what we know of it is from the request before.
  const currentFrame = (session: Session): Frame | undefined => {
    const system = systemPrompts.get(session)
    if (system === undefined) return undefined
    const parts = splitFrame(
      system,
      sum(mcp.builtIn, ([name, tokens]) => (name === LOAD ? 0 : tokens)),
    )
    const hasUnseen =
      session.hostTools?.mcp.some(({ tokens, hostDefers }) => tokens === undefined || hostDefers) ?? true
    return { tokens: sum(parts, ({ tokens }) => tokens), seen: hasUnseen ? "part" : "all", parts }
  }

  async function buildView(session: Session, conversation: Conversation, user?: UserInfo): Promise<View> {
    if (compacting.delete(session)) {
      const info = await withTimeout(TIMEOUT_MS.lookup, runtime.host.info(session.id)).catch(() => undefined)
      const model = adapter.compactionModel ?? info?.model ?? session.seen?.model.name
      return viewForSideRequest(runtime, session, conversation, {
        partial: true,
        model,
        resultLength: RESULT_LENGTH,
      })
    }
    if (user) await mcp.beforeRequest(session, user)
    return viewForRequest(runtime, session, {
      conversation,
      model: user ? `${user.model.providerID}/${user.model.modelID}` : (session.seen?.model.name ?? ""),
      agent: user?.agent,
      frame: currentFrame(session),
      offers: async (tool) => user?.tools?.[tool] !== false && permissions.agentAllows(user?.agent, tool),
    })
  }

  return {
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      const sessionID = messages.find((message) => isWellFormed(message) && message.info.sessionID)?.info.sessionID
      const user = messages.findLast(isPromptWithModel)?.info
      if (!sessionID || user?.agent === SUMMARIZER_AGENT) return
      if (runtime.legacyPlugin) return warnAboutSetup(runtime, sessionID)
      const session = runtime.sessions.get(sessionID)
      try {
        if (!session.lastGood) runtime.store.claim(sessionID, ownerName())
        await loadInfo(runtime, session).catch(() => undefined)
        const reading = read(messages, runtime.config.toolActions, session)
        const refusal = latestRefusal(messages)
        if (refusal) await learnFromRefusal(runtime, session, reading.conversation, refusal)
        const view = write(await buildView(session, reading.conversation, user), reading)
        // The host starts its title request on this same array, a tick later.
        if (reading.conversation.length === 1) await tick()
        messages.length = 0
        for (const message of view) messages.push(message)
      } catch (error) {
        reportFault(runtime, session, error)
      }
    },

    "experimental.session.compacting": async ({ sessionID }) => void compacting.add(runtime.sessions.get(sessionID)),

    // When there is nothing to compact, the transform gets no message and so no session id. The flag is cleared here.
    "chat.params": async ({ sessionID, agent, message }) => {
      const session = runtime.sessions.peek(sessionID)
      if (session && agent === "compaction") compacting.delete(session)
      // A title or a compaction has another agent than its prompt, and no tools.
      if (agent !== message.agent || summarizers.has(sessionID) || !mcp.sizes?.hasServers) return
      mcp.switchTools(session ?? runtime.sessions.get(sessionID), message)
    },

    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      if (!sessionID || runtime.legacyPlugin) return
      // The host adds the environment and AGENTS.md, of no use to the summariser and paid for on every call.
      if (summarizers.has(sessionID)) return void system.splice(0, system.length, SUMMARIZER_SYSTEM)
      // Title and compaction requests come through here too, and have no environment block.
      if (!system.some((text) => text.includes("<env>"))) return
      const session = runtime.sessions.get(sessionID)
      const ours = systemText(runtime, session)
      // A second entry would be a second system message, which some servers refuse.
      if (ours) system[0] += `\n\n${ours}`
      systemPrompts.set(session, [...system])
      if (offerText(session)) system[0] += `\n\n${offerText(session)}`
      catalog.learn(model)
    },

    "tool.definition": async ({ toolID }, { description }) => {
      if (toolID !== "invalid") mcp.builtIn.set(toolID, estimateTokens(description) + SCHEMA_TOKENS)
    },

    "experimental.text.complete": async (_input, output) => {
      output.text = withoutEcho(output.text)
    },
  }
}

const isPromptWithModel = (message: HostMessage): message is HostMessage & { info: UserInfo } =>
  isWellFormed(message) && message.info.role === "user" && Boolean(message.info.model && message.info.time)
