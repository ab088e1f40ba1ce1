import type { LoadedConfig } from "../config/load.ts"
import { tokensOf } from "../conversation/tokens.ts"
import type { Store } from "../ledger/store.ts"
import { STAGES, type Stages } from "../pipeline/render.ts"
import { type Prompts, promptsFor } from "../summary/prompts.ts"
import { type ToolSpec, toolSpecs } from "../tools/specs.ts"
import type { Host } from "./host.ts"
import { debugLog, type Log } from "./log.ts"
import type { Session } from "./session.ts"
import { Sessions } from "./sessions.ts"

/** One loaded plugin: what all its sessions share. None of it belongs to a session. */
export interface Runtime extends LoadedConfig {
  host: Host
  store: Store
  sessions: Sessions
  prompts: Prompts
  tools: ToolSpec[]
  /** The estimated size of our system text and tool schemas. */
  ownFrame: number
  stages: Stages
  log: Log
  /** Another pruning plugin that is loaded too. While there is one, we leave every request alone. */
  rival?: string
  /** Whether the user has heard of the config's faults and of a rival. */
  greeted: boolean
}

export interface RuntimeParts {
  host: Host
  store: Store
  loaded: LoadedConfig
  overrides?: Partial<Prompts>
  stages?: Stages
}

export function createRuntime({ host, store, loaded, overrides, stages = STAGES }: RuntimeParts): Runtime {
  const prompts = promptsFor(loaded.config, overrides)
  const tools = toolSpecs(loaded.config, prompts)
  const schemas = tools.map(({ name, description, schema }) => ({ name, description, schema }))
  return {
    ...loaded,
    host,
    store,
    sessions: new Sessions(store),
    prompts,
    tools,
    ownFrame: tokensOf(prompts.system) + tokensOf(JSON.stringify(schemas)),
    stages,
    log: loaded.config.debug ? debugLog(store.root) : () => undefined,
    greeted: false,
  }
}

export const mayCompress = ({ config }: Runtime, { info }: Session): boolean =>
  config.compress.permission !== "deny" && (!info?.subagent || config.experimental.allowSubAgents)
