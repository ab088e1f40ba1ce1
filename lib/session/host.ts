import type { McpTool } from "../conversation/mcp-tool.ts"
import type { Conversation } from "../conversation/message.ts"
import type { ProviderTokens } from "../conversation/tokens.ts"
import type { Model } from "../cost/model.ts"
import type { SentView } from "../cost/prefix.ts"
import type { Notice, Status } from "../protocol.ts"
import type { ListedSession } from "../recall/listed-session.ts"

export interface Fork {
  parent: string
  at: number
}

export interface SessionInfo {
  subagent: boolean
  fork?: Fork
  /** "provider/model", once the session has one. */
  model?: string
  agent?: string
}

export interface History {
  /** Every message that the session has, oldest first, also those that native compaction took. */
  all: Conversation
  /** What the host would send next. */
  current: Conversation
  /** Both are without the turns that the user has undone, and may yet redo. So nothing is retired for lack of them. */
  isUndoPending?: boolean
}

export interface Completion {
  sessionID: string
  model: Model
  system: string
  prompt: string
  signal: AbortSignal
}

export interface Reply {
  text: string
  /** Unset where the host does not say. */
  usd?: number
  /** It stopped at its output limit, or at a filter. */
  cutOff?: boolean
}

export interface PrefixReply extends Reply {
  /** What the provider read from its cache, where it says. */
  cached?: ProviderTokens
  calledTool?: boolean
}

/** What a host that can repeat the start of a request keeps of the last one. */
export interface Repeatable {
  /** Differs whenever the cache would: by the model, its settings, the system prompt or the tools. */
  frame: string
  /** A call that begins with the view's first `length` items as they were sent. Undefined if it cannot end there. */
  upTo(length: number): ((completion: Omit<Completion, "system">) => Promise<PrefixReply>) | undefined
}

export type SentRequest = SentView & Repeatable

/** The project that the plugin is loaded for. Outside a repository, that is one folder. */
export interface Project {
  /** With subagents' sessions, and without the summariser's. */
  sessions(): Promise<ListedSession[]>
  /** An empty session with the folder, agent and model of the one that it is `like`. Returns its id. */
  create(like: string, title: string): Promise<string>
  remove(sessionID: string): Promise<unknown>
  /** Adds a message in the user's name, and starts no turn. Rejects if a turn is running. Returns the message's id. */
  post(sessionID: string, text: string): Promise<string>
}

/** What the plugin needs of opencode. Any of it may fail or hang. */
export interface Host {
  info(sessionID: string): Promise<SessionInfo>
  /** A message that is just as it was in `known` is not read again, and keeps the key that it has there. */
  history(sessionID: string, known?: Conversation): Promise<History>
  model(name: string): Promise<Model>
  /** One model call with no tools, out of the user's sight. */
  complete(completion: Completion): Promise<Reply>
  /** Never starts a model turn, and never adds an undo step. */
  notify(sessionID: string, notice: Notice, where: "chat" | "toast"): Promise<void>
  publish(sessionID: string, status: Status): Promise<void>
  /** Those that are known, of the servers that are connected. */
  mcpTools?(sessionID: string, agent?: string): Promise<readonly McpTool[]>
  /** A replay has only the one session. */
  project?: Project
}
