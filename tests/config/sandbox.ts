import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"
import { type ConfigSources, type LoadedConfig, loadConfig } from "../../lib/config/load.ts"

export const GLOBAL = "home/.config/opencode"
export const FILE = "project/dcp.config.jsonc"

type Content = string | Uint8Array | object

export interface Sandbox {
  root: string
  sources: ConfigSources
  write(path: string, content: Content): void
  /** Paths in the result are relative to the sandbox. */
  load(changes?: Partial<ConfigSources>): LoadedConfig
}

/** A throwaway home and project that last for one test. */
export function sandbox(files: Record<string, Content> = {}): Sandbox {
  const root = mkdtempSync(join(tmpdir(), "dcp-config-"))
  onTestFinished(() => rmSync(root, { recursive: true }))
  // Stops the search for a project folder from leaving the sandbox.
  mkdirSync(join(root, ".opencode"))
  const project = join(root, "project")
  const sources = { directory: project, projectRoot: project, env: {}, home: join(root, "home") }
  const relative = (texts: string[]): string[] => texts.map((text) => text.replaceAll(`${root}/`, ""))
  const write = (path: string, content: Content): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    const isRaw = typeof content === "string" || content instanceof Uint8Array
    writeFileSync(join(root, path), isRaw ? content : JSON.stringify(content, null, 2))
  }
  const load = (changes?: Partial<ConfigSources>): LoadedConfig => {
    const { config, files, faults, inert } = loadConfig({ ...sources, ...changes })
    return { config, files: relative(files), faults: relative(faults), inert: relative(inert) }
  }
  for (const [path, content] of Object.entries(files)) write(path, content)
  return { root, sources, write, load }
}

export const loadFile = (content: Content): LoadedConfig => sandbox({ [FILE]: content }).load()
