// The hooks through which a request passes on its way to the provider.
import { setTimeout as tick } from "node:timers/promises"
import type { Hooks } from "@opencode-ai/plugin"
import { COMPRESS } from "../../conversation/calls.ts"
import { withoutEcho } from "../../conversation/markers.ts"
import type { Conversation } from "../../conversation/message.ts"
import { sum, tokensOf } from "../../conversation/tokens.ts"
import { type Exists, existsIn } from "../../pipeline/sync.ts"
import type { View } from "../../pipeline/view.ts"
import type { Frame } from "../../policy/gauge.ts"
import { PATIENCE_MS, within } from "../../session/host.ts"
import { greet } from "../../session/notices.ts"
import { historyOf } from "../../session/open.ts"
import { reportFault, viewForRequest, viewForSideRequest } from "../../session/request.ts"
import type { Runtime } from "../../session/runtime.ts"
import type { Session } from "../../session/session.ts"
import { SUMMARIZER_SYSTEM } from "../../summary/prompts.ts"
import type { Api } from "./api.ts"
import type { Catalogue } from "./catalogue.ts"
import { type Children, SUMMARIZER_AGENT } from "./child.ts"
import { type HostMessage, isWellFormed, read } from "./messages.ts"
import { write } from "./write.ts"

type UserInfo = Extract<HostMessage["info"], { role: "user" }>

export interface Adapter {
  runtime: Runtime
  api: Api
  catalogue: Catalogue
  children: Children
  /** MCP tools are in the frame, but pass through no hook. */
  hasMcp: boolean
}

/** What the host's built-in tools average beside their descriptions; the hook does not show their JSON schemas. */
const SCHEMA_TOKENS = 130

export function requestHooks(adapter: Adapter): Hooks {
  const { runtime, catalogue, children } = adapter
  const toolTokens = new Map<string, number>()
  const systemTokens = new WeakMap<Session, number>()
  const compacting = new WeakSet<Session>()

  // The system prompt is built after the messages, so what we know of it is from the request before.
  const frameOf = (session: Session): Frame | undefined => {
    const system = systemTokens.get(session)
    if (system === undefined) return undefined
    return { tokens: system + sum(toolTokens.values(), (tokens) => tokens), seen: adapter.hasMcp ? "part" : "all" }
  }

  async function viewOf(session: Session, conversation: Conversation, user?: UserInfo): Promise<View> {
    if (compacting.delete(session)) {
      return viewForSideRequest(runtime, session, conversation, await existsInHistory(runtime, session))
    }
    return viewForRequest(runtime, session, {
      conversation,
      model: user ? `${user.model.providerID}/${user.model.modelID}` : (session.seen?.model.name ?? ""),
      frame: frameOf(session),
      offersCompress: async () =>
        user?.tools?.[COMPRESS] !== false && within(PATIENCE_MS.lookup, catalogue.allows(user?.agent, COMPRESS)),
    })
  }

  return {
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      const infos = messages.filter(isWellFormed).map(({ info }) => info)
      const sessionID = infos.find((info) => info.sessionID)?.sessionID
      const user = latestPrompt(infos)
      if (!sessionID || user?.agent === SUMMARIZER_AGENT) return
      if (runtime.rival) return greet(runtime, sessionID)
      const session = runtime.sessions.get(sessionID)
      try {
        const { conversation, sources } = read(messages, session.lastGood)
        const view = write(await viewOf(session, conversation, user), sources)
        // The host starts its title request on this same array, a tick later.
        if (infos.length === 1) await tick()
        messages.length = 0
        for (const message of view) messages.push(message)
      } catch (error) {
        reportFault(runtime, session, error)
      }
    },

    "experimental.session.compacting": async ({ sessionID }) => void compacting.add(runtime.sessions.get(sessionID)),

    // An empty head carries no session id, so the transform cannot have taken the mark.
    "chat.params": async ({ sessionID, agent }) => {
      const session = runtime.sessions.peek(sessionID)
      if (session && agent === "compaction") compacting.delete(session)
    },

    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      if (!sessionID || runtime.rival) return
      // The host adds the environment and AGENTS.md, of no use to the summariser and paid for on every call.
      if (children.has(sessionID)) return void system.splice(0, system.length, SUMMARIZER_SYSTEM)
      // Title and compaction requests come through here too, and have no environment block.
      if (!system.some((text) => text.includes("<env>"))) return
      // A second entry would be a second system message, which some servers refuse.
      system[0] += `\n\n${runtime.prompts.system}`
      systemTokens.set(runtime.sessions.get(sessionID), sum(system, tokensOf))
      catalogue.learn(model)
    },

    "tool.definition": async ({ toolID }, { description }) => {
      if (toolID !== "invalid") toolTokens.set(toolID, tokensOf(description) + SCHEMA_TOKENS)
    },

    "experimental.text.complete": async (_input, output) => {
      output.text = withoutEcho(output.text)
    },
  }
}

/** By time, since after a compaction the list is not in that order. */
function latestPrompt(infos: readonly HostMessage["info"][]): UserInfo | undefined {
  const users = infos.filter((info): info is UserInfo => info.role === "user" && Boolean(info.model && info.time))
  return users.reduce<UserInfo | undefined>((a, b) => (a && a.time.created > b.time.created ? a : b), undefined)
}

/** Without the history nothing is taken for undone, since a leak is worse than a stale summary. */
async function existsInHistory(runtime: Runtime, session: Session): Promise<Exists> {
  const history = await historyOf(runtime, session).catch(() => undefined)
  return history ? existsIn(history.all) : () => true
}
