import type { LoadedConfig } from "../config/load.ts"
import type { Workspace } from "../conversation/paths.ts"
import { NO_WORKSPACE } from "../conversation/paths.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import type { Store } from "../ledger/store.ts"
import { STAGES, type Stages } from "../pipeline/render.ts"
import { type Prompts, promptsFor, type ToolSpec, toolSpecs } from "../prompts.ts"
import type { Host } from "./host.ts"
import { debugLog, type Log } from "./log.ts"
import type { Session } from "./session.ts"
import { Sessions } from "./sessions.ts"

/** One loaded plugin: what all its sessions share. None of it belongs to a session. */
export interface Runtime extends LoadedConfig {
  host: Host
  workspace: Workspace
  store: Store
  sessions: Sessions
  prompts: Prompts
  tools: ToolSpec[]
  /** The estimated size of our system text and tool schemas. */
  ownFrame: number
  stages: Stages
  log: Log
  /** The time in milliseconds. A replay gives the recorded time. */
  now(): number
  /** Another pruning plugin that is loaded too. While there is one, we leave every request alone. */
  legacyPlugin?: string
  /** Whether the user has heard of the config's faults and of the other plugin. */
  warnedAboutSetup: boolean
}

export interface RuntimeParts {
  host: Host
  store: Store
  loaded: LoadedConfig
  workspace?: Workspace
  overrides?: Partial<Prompts>
  stages?: Stages
  now?: () => number
}

export function createRuntime({
  host,
  store,
  loaded,
  workspace = NO_WORKSPACE,
  overrides,
  stages = STAGES,
  now = () => Date.now(),
}: RuntimeParts): Runtime {
  const prompts = promptsFor(loaded.config, overrides)
  const tools = toolSpecs(loaded.config, prompts)
  const schemas = tools.map(({ name, description, schema }) => ({ name, description, schema }))
  return {
    ...loaded,
    host,
    workspace,
    store,
    sessions: new Sessions(store),
    prompts,
    tools,
    ownFrame: estimateTokens(prompts.system) + estimateTokens(JSON.stringify(schemas)),
    stages,
    now,
    log: loaded.config.debug ? debugLog(store.root) : () => undefined,
    warnedAboutSetup: false,
  }
}

export const mayCompress = ({ config }: Runtime, { info }: Session): boolean =>
  config.compress.permission !== "deny" && (!info?.subagent || config.experimental.allowSubAgents)
