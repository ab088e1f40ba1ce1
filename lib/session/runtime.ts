import type { UserSettings } from "../config/live.ts"
import { NO_WORKSPACE, type Workspace } from "../conversation/paths.ts"
import { estimateTokens } from "../conversation/tokens.ts"
import type { Store } from "../ledger/store.ts"
import { STAGES, type Stages } from "../pipeline/render.ts"
import type { Batch } from "../policy/plan.ts"
import type { Snapshot } from "../policy/snapshot.ts"
import { type Prompts, promptsFor, type ToolSpec, toolSpecs } from "../prompts.ts"
import { readWorkFile } from "./disk.ts"
import type { Host } from "./host.ts"
import { debugLog, type Log } from "./log.ts"
import type { Session } from "./session.ts"
import { SessionTexts } from "./session-texts.ts"
import { Sessions } from "./sessions.ts"

/** One loaded plugin: what all its sessions share. None of it belongs to a session. */
export interface Runtime extends UserSettings {
  host: Host
  workspace: Workspace
  readFile: typeof readWorkFile
  store: Store
  sessions: Sessions
  /** Empty until someone searches another session. */
  texts: SessionTexts
  prompts: Prompts
  tools: ToolSpec[]
  /** Takes in any change to the user's files. */
  reloadSettings(): void
  /** The estimated size of our system text and tool schemas. */
  ownFrame: number
  stages: Stages
  log: Log
  /** The time in milliseconds. A replay gives the recorded time. */
  now(): number
  /** False in a replay, which need not work out a status that nobody sees. */
  hasSidebar: boolean
  /** Told of each batch once it is in the journal, with the snapshot that it was planned on. */
  onBatch?(snapshot: Snapshot, batch: Batch): void
  /** Another pruning plugin that is loaded too. While there is one, we leave every request alone. */
  legacyPlugin?: string
  /** Whether the user has heard of the config's faults and of the other plugin. */
  warnedAboutSetup: boolean
}

export interface RuntimeParts {
  host: Host
  store: Store
  loaded: UserSettings
  /** Gives `loaded` again, or a new object once the files have changed. */
  reload?: () => UserSettings
  workspace?: Workspace
  readFile?: typeof readWorkFile
  overrides?: Partial<Prompts>
  stages?: Stages
  now?: () => number
  hasSidebar?: boolean
}

export function createRuntime(parts: RuntimeParts): Runtime {
  const { host, store, loaded, reload, workspace = NO_WORKSPACE, stages = STAGES, now = () => Date.now() } = parts
  const tools = toolSpecs(loaded.config, promptsFor(loaded.config, parts.overrides ?? loaded.overrides))
  const schemas = JSON.stringify(tools.map(({ name, description, schema }) => ({ name, description, schema })))
  const bySettings = (settings: UserSettings) => {
    const overrides = parts.overrides ?? settings.overrides
    const prompts = promptsFor(settings.config, overrides)
    return {
      ...settings,
      overrides,
      prompts,
      ownFrame: estimateTokens(prompts.system) + estimateTokens(schemas),
      log: settings.config.debug ? debugLog(store.root) : () => undefined,
      warnedAboutSetup: false,
    }
  }
  let settings = loaded
  const runtime: Runtime = {
    ...bySettings(loaded),
    host,
    workspace,
    readFile: parts.readFile ?? readWorkFile,
    store,
    sessions: new Sessions(store),
    texts: new SessionTexts(),
    tools,
    stages,
    now,
    hasSidebar: parts.hasSidebar ?? true,
    reloadSettings() {
      const latest = reload?.() ?? settings
      if (latest !== settings) Object.assign(runtime, bySettings(latest))
      settings = latest
    },
  }
  return runtime
}

export const mayCompress = ({ config }: Runtime, { info, ledger }: Session): boolean =>
  !ledger.decisions.whole &&
  config.compress.permission !== "deny" &&
  (!info?.subagent || config.experimental.allowSubAgents)
