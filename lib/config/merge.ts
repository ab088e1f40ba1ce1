import type { Assignment } from "./layer.ts"
import { type Config, configSchema, DEFAULTS } from "./schema.ts"

type Tree = Record<string, unknown>

function assign(tree: Tree, [key, ...rest]: string[], value: unknown): void {
  if (key === undefined) return
  // A model's or an agent's name is the user's own, and may be that of something that every object has.
  if (rest.length && !Object.hasOwn(tree, key)) tree[key] = {}
  const current = tree[key]
  if (rest.length) assign(current as Tree, rest, value)
  else tree[key] = Array.isArray(current) ? [...new Set(current.concat(value))] : value
}

/** Lists add up, so that no layer can take away a protection. Anything else goes to the later assignment. */
export function merge(assignments: Assignment[], base = DEFAULTS): Config {
  const tree: Tree = structuredClone(base)
  for (const { path, value } of assignments) assign(tree, path, value)
  return configSchema.parse(tree)
}
