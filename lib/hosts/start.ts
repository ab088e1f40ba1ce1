import { loadConfig } from "../config/load.ts"
import { loadOverrides } from "../config/overrides.ts"
import { Store } from "../ledger/store.ts"
import type { Stages } from "../pipeline/render.ts"
import type { Host } from "../session/host.ts"
import { createRuntime, type Runtime } from "../session/runtime.ts"

export interface Place {
  directory: string
  projectRoot: string
  options: unknown
}

/** Reads the user's files and starts the plugin on a host; or returns nothing, if the config turns it off. */
export function start(
  hostFor: (store: Store) => Host,
  { directory, projectRoot, options }: Place,
  stages?: Stages,
): Runtime | undefined {
  const loaded = loadConfig({ directory, projectRoot, options })
  if (!loaded.config.enabled) return undefined
  const overrides = loaded.config.experimental.customPrompts ? loadOverrides({ directory }) : undefined
  const store = new Store()
  return createRuntime({
    host: hostFor(store),
    store,
    loaded,
    workspace: { directory, root: projectRoot },
    overrides,
    stages,
  })
}
