// Fills the real opencode 1 with a project's worth of sessions, made from exported ones.
import { join } from "node:path"
import { type HostMessage, readHistory } from "../lib/hosts/opencode1/read.ts"
import type { Entry } from "../lib/ledger/entries.ts"
import { encode } from "../lib/ledger/lines.ts"
import { Store, writeWhole } from "../lib/ledger/store.ts"
import { type Export, importSession, stretch } from "./exports.ts"
import type { Rig } from "./host.ts"

/** An import takes seconds, so the other sessions are forks of this many. A search reads a fork like any other. */
const IMPORTED = 20

/** A search reads each session's journal too, so each gets the two entries that every request writes. */
async function writeJournal(host: Rig, sessionID: string): Promise<void> {
  const { data } = await host.api<HostMessage[]>("GET", `/session/${sessionID}/message`)
  const entries = readHistory(data, {}).all.flatMap(({ key, id, tokens: n }, index): Entry[] => {
    const forecast = { idleMs: n, frame: n, cached: n, unchanged: n, plainSize: n, plainCached: n, plainDropped: n }
    const costs = { cost: n, plainCost: n, discount: 0, plainDiscount: 0 }
    const bill = { ...costs, plainTokens: n, compactions: 0, fetchedBack: 0 }
    const request = { model: "mock/m", raw: n, induced: 0, view: n, size: n, savedTokens: 0, savedUsd: 0 }
    return [
      { type: "refs", first: index + 1, keys: [key], ids: [id] },
      { type: "request", request: { ...request, forecast, bill } },
    ]
  })
  const { path } = new Store(join(host.dataDir, "dcp")).journal(sessionID)
  writeWhole(path, entries.map((entry) => encode(entry, Date.now())).join(""))
}

export async function fillProject(
  host: Rig,
  pool: Export,
  { sessions, steps }: { sessions: number; steps: number },
  onSession: (count: number) => void,
): Promise<void> {
  const imported = Math.min(sessions, IMPORTED)
  for (let index = 0; index < sessions; index++) {
    onSession(index + 1)
    let id = `ses_bench${String(index % imported).padStart(4, "0")}`
    const share = index / imported
    const startedAt = Math.round(Date.now() - (1 + share) * 1e9)
    if (index < imported)
      importSession(host, stretch(pool, { sessionID: id, share, length: steps, unit: "steps", startedAt }))
    else id = (await host.api<{ id: string }>("POST", `/session/${id}/fork`, {})).data.id
    await writeJournal(host, id)
  }
}
