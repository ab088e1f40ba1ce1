// Fills the real opencode 1 with a project's worth of sessions, made from exported ones.
import { execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import type * as z from "zod"
import type { exportSchema } from "../lib/hosts/opencode1/export.ts"
import { type HostMessage, readHistory } from "../lib/hosts/opencode1/read.ts"
import type { Entry } from "../lib/ledger/entries.ts"
import { encode } from "../lib/ledger/lines.ts"
import { Store, writeWhole } from "../lib/ledger/store.ts"
import { InputError } from "../lib/report/options.ts"
import { errorMessage } from "../lib/text/format.ts"
import type { Rig } from "./host.ts"

export type Export = z.output<typeof exportSchema>

/** What these benchmarks use of the rig, besides what all do. */
export interface ServerRig extends Rig {
  pid: number
  dataDir: string
  api<Reply>(method: string, path: string, body?: object): Promise<{ data: Reply }>
  restart(): Promise<void>
}

/** An import takes seconds, so the other sessions are forks of this many. A search reads a fork like any other. */
const IMPORTED = 20

/** A stretch of `steps` steps that starts with a prompt, `share` of the way through the exports. Every id is renewed. */
function stretch(exports: readonly Export[], share: number, steps: number, sessionID: string): Export {
  const pool = exports
    .flatMap(({ messages }) => messages)
    .filter(({ info, parts }) => info.summary !== true && !parts.some(({ type }) => type === "compaction"))
  const start = pool.findLastIndex(({ info }, index) => info.role === "user" && index <= share * pool.length)
  if (start < 0 || !pool.some(({ info }) => info.role === "assistant"))
    throw new InputError("the exports must start with a user's message, and have a step")
  const messages: Export["messages"] = []
  let [left, partCount, parentID] = [steps, 0, ""]
  const newID = (prefix: string, number: number): string => `${prefix}_${sessionID}${String(number).padStart(9, "0")}`
  for (let index = 0; left > 0; index++) {
    const { info, parts } = pool[(start + index) % pool.length] as Export["messages"][number]
    const id = newID("msg", index)
    if (info.role === "user") parentID = id
    else left--
    const time = { created: Math.round(Date.now() - (1 + share) * 1e9) + index * 1000 }
    messages.push({
      info: { ...info, id, sessionID, time, ...(info.role === "assistant" && { parentID }) },
      parts: parts.map((part) => ({ ...part, id: newID("prt", ++partCount), messageID: id, sessionID })),
    })
  }
  return { info: { ...(exports[0] as Export).info, id: sessionID, metadata: undefined }, messages }
}

function importSession({ binary, project, env }: Rig, session: Export): void {
  writeFileSync(join(project, "session.json"), JSON.stringify(session))
  try {
    execFileSync(binary, ["import", "session.json"], { cwd: project, env, stdio: "pipe" })
  } catch (error) {
    throw new InputError(`opencode could not import the session:\n${errorMessage(error).slice(0, 500)}`)
  }
}

/** A search reads each session's journal too, so each gets the two entries that every request writes. */
async function writeJournal(host: ServerRig, sessionID: string): Promise<void> {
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
  host: ServerRig,
  exports: readonly Export[],
  { sessions, steps }: { sessions: number; steps: number },
  onSession: (count: number) => void,
): Promise<void> {
  const imported = Math.min(sessions, IMPORTED)
  for (let index = 0; index < sessions; index++) {
    onSession(index + 1)
    let id = `ses_bench${String(index % imported).padStart(4, "0")}`
    if (index < imported) importSession(host, stretch(exports, index / imported, steps, id))
    else id = (await host.api<{ id: string }>("POST", `/session/${id}/fork`, {})).data.id
    await writeJournal(host, id)
  }
}
