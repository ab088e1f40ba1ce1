// The settings that hold for one request: the general ones, then its model's, then its agent's.

import { memoize } from "../text/memo.ts"
import { matchesName } from "../text/wildcard.ts"
import type { Assignment } from "./layer.ts"
import { merge } from "./merge.ts"
import type { Config } from "./schema.ts"
import { type Group, SETTINGS } from "./settings.ts"

export interface Scope {
  /** "provider/model". */
  model: string
  agent?: string
}

/** The patterns that match, the least specific first: by their length, with an exact name last. */
export const matchingPatterns = (byPattern: object, name: string | undefined): string[] =>
  Object.keys(byPattern)
    .filter((pattern) => name !== undefined && matchesName(pattern, name))
    .sort((a, b) => Number(a === name) - Number(b === name) || a.length - b.length)

/** After each batch, opencode 2 restarts Claude Code and gives it all that follows the change as one flat text. */
const MODEL_DEFAULTS: Config["models"] = { "claude-agent/*": { contextMode: "max" } }

const resolved = memoize((_: Config) => new Map<string, Config>())

export function configFor(config: Config, { model, agent }: Scope): Config {
  const key = JSON.stringify([model, agent])
  const known = resolved(config).get(key)
  if (known) return known
  const scopes = [
    ...matchingPatterns(MODEL_DEFAULTS, model).map((pattern) => MODEL_DEFAULTS[pattern]),
    ...matchingPatterns(config.models, model).map((pattern) => config.models[pattern]),
    ...matchingPatterns(config.agents, agent).map((pattern) => config.agents[pattern]),
  ]
  const scoped = merge(
    scopes.flatMap((settings = {}) => listAssignments(settings, SETTINGS, [])),
    config,
  )
  resolved(config).set(key, scoped)
  return scoped
}

const listAssignments = (settings: object, group: Group, parent: string[]): Assignment[] =>
  Object.entries(settings).flatMap(([key, value]: [string, unknown]) => {
    const member = group.members.get(key)
    const path = [...parent, key]
    return member?.kind === "group" ? listAssignments(Object(value), member, path) : { path, value }
  })

export const isEnabledAnywhere = ({ enabled, models, agents }: Config): boolean =>
  enabled || [...Object.values(models), ...Object.values(agents)].some((settings) => settings.enabled)
