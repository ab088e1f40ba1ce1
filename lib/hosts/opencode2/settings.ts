// The two settings of opencode 2 that we need. It gives a plugin no way to ask, so its files are read in its own order.

import { dirname, join } from "node:path"
import { parse } from "jsonc-parser"
import { z } from "zod"
import { globalFolder, type Surroundings } from "../../config/places.ts"
import { readText } from "../../config/read.ts"

const buffer = z.union([z.number(), z.string()]).optional().catch(undefined)
const settingsSchema = z.object({
  compaction: z.object({ buffer, reserved: buffer }).optional().catch(undefined),
  warming: z
    .union([z.boolean(), z.object({ duration: z.string().optional() })])
    .optional()
    .catch(undefined),
})

export interface HostSettings {
  /** How far under the window the host compacts: tokens, or a percentage. */
  buffer?: number | string
  /** For how long after a turn it keeps the provider's cache warm. */
  warmingMs?: number
}

const USUAL_WARMING = "30 minutes"
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Reads "1h", "5m" and "30 minutes". */
export function durationMs(text: string | undefined): number | undefined {
  const [, amount, unit = ""] = /^([\d.]+)\s*(?!ms|milli)([smhd])/.exec(text ?? "") ?? []
  return Number(amount) * (UNIT_MS[unit] ?? 0) || undefined
}

export function readHostSettings(surroundings: Surroundings): HostSettings {
  const env = surroundings.env ?? process.env
  const texts = [...configFiles(surroundings).map(tryRead), env.OPENCODE_CONFIG_CONTENT ?? ""]
  const layers = texts.flatMap((text) => settingsSchema.safeParse(parse(text)).data ?? [])
  const warming = layers.findLast((layer) => layer.warming !== undefined)?.warming
  return {
    buffer: layers
      .map(({ compaction }) => compaction?.buffer ?? compaction?.reserved)
      .findLast((value) => value !== undefined),
    warmingMs: warming ? durationMs((warming !== true && warming.duration) || USUAL_WARMING) : undefined,
  }
}

function configFiles(surroundings: Surroundings): string[] {
  const env = surroundings.env ?? process.env
  const filesIn = (folder: string): string[] => [join(folder, "opencode.json"), join(folder, "opencode.jsonc")]
  const project: string[] = []
  for (let folder = surroundings.directory; project[0] !== folder; folder = dirname(folder)) project.unshift(folder)
  const folders = env.OPENCODE_DISABLE_PROJECT_CONFIG
    ? []
    : [...project, ...project.map((folder) => join(folder, ".opencode"))]
  return [
    ...filesIn("/etc/opencode"),
    ...filesIn(env.OPENCODE_CONFIG_DIR || globalFolder(surroundings)),
    env.OPENCODE_CONFIG ?? "",
    ...folders.flatMap(filesIn),
  ]
}

/** The host reports the faults of its own files. */
function tryRead(path: string): string {
  try {
    return readText(path)
  } catch {
    return ""
  }
}
