// Makes sessions of any length out of exported ones, and imports them into the real opencode.
import { execFileSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import type * as z from "zod"
import { exportSchema } from "../lib/hosts/opencode1/export.ts"
import { parseExport, readJsonFile } from "../lib/replay/export-file.ts"
import { InputError } from "../lib/report/options.ts"
import { errorMessage } from "../lib/text/format.ts"
import type { Rig } from "./host.ts"
import { forOpencode2 } from "./rows.ts"

export type Export = z.output<typeof exportSchema>
type Stored = Export["messages"][number]

/** All the exports' messages but those of compactions, under the first one's `info`. */
export function readPool(paths: readonly string[]): Export {
  const exports = paths.map((path) => {
    try {
      return parseExport(exportSchema, readJsonFile(path))
    } catch (error) {
      throw new InputError(`${path}: ${errorMessage(error)}`)
    }
  })
  const messages = exports
    .flatMap(({ messages }) => messages)
    .filter(({ info, parts }) => info.summary !== true && !parts.some(({ type }) => type === "compaction"))
  if (!exports[0] || messages[0]?.info.role !== "user" || !messages.some(({ info }) => info.role === "assistant"))
    throw new InputError("the exports must start with a user's message, and have a step")
  return { info: exports[0].info, messages }
}

interface Stretch {
  sessionID: string
  /** It starts with a prompt, this share of the way through the pool, and goes round if it must. */
  share: number
  length: number
  unit: "messages" | "steps"
  startedAt: number
}

/** Its messages are a second apart, and every id is renewed. */
export function stretch(
  { info, messages: pool }: Export,
  { sessionID, share, length, unit, startedAt }: Stretch,
): Export {
  const start = pool.findLastIndex(({ info }, index) => info.role === "user" && index <= share * pool.length)
  const messages: Stored[] = []
  let [left, partCount, parentID] = [length, 0, ""]
  const newID = (prefix: string, number: number): string => `${prefix}_${sessionID}${String(number).padStart(9, "0")}`
  for (let index = 0; left > 0; index++) {
    const { info, parts } = pool[(start + index) % pool.length] as Stored
    const id = newID("msg", index)
    if (info.role === "user") parentID = id
    if (info.role === "assistant" || unit === "messages") left--
    const time = { created: startedAt + index * 1000 }
    messages.push({
      info: { ...info, id, sessionID, time, ...(info.role === "assistant" && { parentID }) },
      parts: parts.map((part) => ({
        ...part,
        id: newID("prt", ++partCount),
        messageID: id,
        sessionID,
        ...(part.callID && { callID: `old_${partCount}` }),
      })),
    })
  }
  return { info: { ...info, id: sessionID, metadata: undefined }, messages }
}

export function importSession({ binary, project, env, url, version }: Rig, session: Export): void {
  writeFileSync(join(project, "session.json"), JSON.stringify(version === 1 ? session : forOpencode2(session, project)))
  const command = version === 1 ? ["import"] : ["session", "import", "--server", url]
  try {
    execFileSync(binary, [...command, "session.json"], { cwd: project, env, stdio: "pipe" })
  } catch (error) {
    throw new InputError(`opencode could not import the session:\n${errorMessage(error).slice(0, 500)}`)
  }
}
