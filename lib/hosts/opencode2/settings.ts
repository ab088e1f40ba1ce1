// The few settings of opencode 2 that we need. It gives a plugin no way to ask, so its files are read in its own order.

import { z } from "zod"
import { readHostFiles } from "../../config/host-files.ts"
import type { Surroundings } from "../../config/places.ts"
import type { ToolOutputLimits } from "../../text/pages.ts"

const buffer = z.union([z.number(), z.string()]).optional().catch(undefined)
const settingsSchema = z.object({
  compaction: z.object({ buffer, reserved: buffer }).optional().catch(undefined),
  warming: z
    .union([z.boolean(), z.object({ duration: z.string().optional(), interval: z.string().optional() })])
    .optional()
    .catch(undefined),
  tool_output: z
    .object({ max_lines: z.number().optional(), max_bytes: z.number().optional() })
    .optional()
    .catch(undefined),
})

export interface HostSettings {
  /** How far under the window the host compacts: tokens, or a percentage. */
  buffer?: number | string
  /** For how long after a turn it keeps the provider's cache warm, and how often it asks. */
  warmingMs?: number
  warmingEveryMs?: number
  toolOutput?: ToolOutputLimits
}

const USUAL_WARMING = { duration: "30 minutes", interval: "4 minutes" }
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }

/** Reads "1h", "5m" and "30 minutes". */
export function durationMs(text: string | undefined): number | undefined {
  const [, amount, unit = ""] = /^([\d.]+)\s*(?!ms|milli)([smhd])/.exec(text ?? "") ?? []
  return Number(amount) * (UNIT_MS[unit] ?? 0) || undefined
}

export function readHostSettings(surroundings: Surroundings): HostSettings {
  const layers = readHostFiles(surroundings, 2).flatMap(({ value }) => settingsSchema.safeParse(value).data ?? [])
  const warming = layers.findLast((layer) => layer.warming !== undefined)?.warming
  const warms = warming ? { ...USUAL_WARMING, ...(warming !== true && warming) } : undefined
  return {
    buffer: layers
      .map(({ compaction }) => compaction?.buffer ?? compaction?.reserved)
      .findLast((value) => value !== undefined),
    warmingMs: durationMs(warms?.duration),
    warmingEveryMs: durationMs(warms?.interval),
    toolOutput: layers.findLast((layer) => layer.tool_output)?.tool_output,
  }
}
