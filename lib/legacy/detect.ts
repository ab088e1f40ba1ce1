import { readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

const LEGACY_PLUGIN = "@tarquinen/opencode-dcp"

/** The other pruning plugin, if one of `specs` names it or a folder that holds it. */
export const findLegacyPlugin = (specs: readonly string[]): string | undefined =>
  specs.some((spec) => spec.replaceAll("\\", "/").includes(LEGACY_PLUGIN) || packageName(spec) === LEGACY_PLUGIN)
    ? LEGACY_PLUGIN
    : undefined

export function packageName(spec: string): unknown {
  try {
    const folder = spec.startsWith("file://") ? fileURLToPath(spec) : spec
    return (JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as { name?: unknown }).name
  } catch {
    return undefined
  }
}
