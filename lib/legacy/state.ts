// Reads the state files of @tarquinen/opencode-dcp, and never writes them.
import { existsSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import * as z from "zod"
import type { Store } from "../ledger/store.ts"

const block = z.object({
  blockId: z.int().positive(),
  active: z.boolean(),
  deactivatedByUser: z.boolean().nullish(),
  deactivatedByBlockId: z.number().nullish(),
  topic: z.string().catch("imported"),
  summary: z.string(),
  effectiveMessageIds: z.array(z.string()),
})

const stateFile = z.object({
  manualMode: z.boolean().optional().catch(undefined),
  prune: z.object({
    tools: z.record(z.string(), z.unknown()).catch({}),
    messages: z.object({ blocksById: z.record(z.string(), block.nullable().catch(null)) }),
  }),
})

export interface LegacyState {
  blocks: { id: number; topic: string; summary: string; messageIDs: string[] }[]
  prunedCallIDs: Set<string>
  manual: boolean
}

/** Throws if the session has a state file that cannot be read. */
export function readLegacyState(store: Store, sessionID: string): LegacyState | undefined {
  const path = join(dirname(store.root), "storage", "plugin", "dcp", `${sessionID}.json`)
  if (!existsSync(path)) return undefined
  const { data } = stateFile.safeParse(JSON.parse(readFileSync(path, "utf8")))
  if (!data) throw new Error(`${path} is not in the expected format`)
  // A block that is off for neither reason only lost its compress call there, and its summary is still good.
  const blocks = Object.values(data.prune.messages.blocksById)
    .flatMap((one) => (one && !one.deactivatedByUser && (one.active || !one.deactivatedByBlockId) ? [one] : []))
    .sort((a, b) => a.blockId - b.blockId)
    .map(({ blockId: id, topic, summary, effectiveMessageIds: messageIDs }) => ({
      id,
      topic,
      summary: summary.replace(/^\[Compressed conversation section\]\s*/, ""),
      messageIDs,
    }))
  return { blocks, prunedCallIDs: new Set(Object.keys(data.prune.tools)), manual: data.manualMode === true }
}
