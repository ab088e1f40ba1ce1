import { liveSettings } from "../config/live.ts"
import { isEnabledAnywhere } from "../config/scopes.ts"
import { Store } from "../ledger/store.ts"
import type { Stages } from "../pipeline/render.ts"
import type { Host } from "../session/host.ts"
import { createRuntime, type Runtime } from "../session/runtime.ts"
import type { ToolRows } from "./reading/tools.ts"

export interface Location {
  directory: string
  projectRoot: string
  options: unknown
}

/** Reads the user's files and starts the plugin on a host; or returns nothing, if the config turns it off. */
export function start(
  hostFor: (store: Store, rows: ToolRows) => Host,
  { directory, projectRoot, options }: Location,
  stages?: Stages,
): Runtime | undefined {
  const reload = liveSettings({ directory, projectRoot, options })
  const loaded = reload()
  if (!isEnabledAnywhere(loaded.config)) return undefined
  const store = new Store()
  return createRuntime({
    host: hostFor(store, loaded.config.toolActions),
    store,
    loaded,
    reload,
    workspace: { directory, root: projectRoot },
    stages,
  })
}
