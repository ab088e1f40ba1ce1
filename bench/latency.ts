import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import type * as z from "zod"
import { exportSchema } from "../lib/hosts/opencode1/export.ts"
import { parseExport, readJsonFile } from "../lib/replay/export-file.ts"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { errorMessage } from "../lib/text/format.ts"
import { parseCommand, readInput, runCommand } from "./command-line.ts"
import { type Rig, startRig } from "./host.ts"

type Export = z.output<typeof exportSchema>

const USAGE = `Usage: npm run bench:latency -- MESSAGES EXPORT.json...

Times the plugin's message transform inside the real opencode 1, on a session of MESSAGES messages made by
repeating the sessions saved by \`opencode export\`.`

const SESSION_ID = "ses_long"
const TURNS = 8

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0
const serial = (number: number): string => String(number).padStart(26, "0")

const readExport = (path: string): Export => parseExport(exportSchema, readJsonFile(path))

/** An export of `length` messages, a second apart, with every id renewed. */
function repeated(exports: Export[], length: number): Export {
  const pool = exports
    .flatMap(({ messages }) => messages)
    .filter(({ info, parts }) => info.summary !== true && !parts.some(({ type }) => type === "compaction"))
  const [first] = exports
  if (!first || pool[0]?.info.role !== "user") throw new InputError("the first export must start with a user's message")
  const now = Date.now()
  let parentID: string | undefined
  let partCount = 0
  const rounds = Array.from({ length: Math.ceil(length / pool.length) }, () => pool)
  const messages = rounds
    .flat()
    .slice(0, length)
    .map(({ info, parts }, index) => {
      const id = `msg_${serial(index)}`
      const time = { created: now - (length - index) * 1000 }
      if (info.role === "user") parentID = id
      return {
        info: { ...info, id, sessionID: SESSION_ID, time, ...(info.role === "assistant" && { parentID }) },
        parts: parts.map((part) => ({
          ...part,
          id: `prt_${serial(++partCount)}`,
          messageID: id,
          sessionID: SESSION_ID,
          ...(part.callID && { callID: `old_${partCount}` }),
        })),
      }
    })
  return { info: { ...first.info, id: SESSION_ID }, messages }
}

function importSession({ binary, project, env }: Rig, file: string): void {
  try {
    execFileSync(binary, ["import", file], { cwd: project, env, stdio: "pipe" })
  } catch (error) {
    throw new InputError(`opencode could not import the session:\n${errorMessage(error).slice(0, 500)}`)
  }
}

/** The milliseconds that the transform took on each turn. */
async function timeTurns(exported: Export, onTurn: (turn: number) => void): Promise<number[]> {
  const host = await startRig({
    window: 100_000_000,
    lenient: true,
    files: { "session.json": exported },
    before: [new URL("stopwatch-start.ts", import.meta.url)],
    after: [[new URL("stopwatch-stop.ts", import.meta.url), { sessionID: SESSION_ID, file: "times.txt" }]],
  })
  try {
    importSession(host, "session.json")
    const session = await host.session(SESSION_ID)
    for (let turn = 1; turn <= TURNS; turn++) {
      onTurn(turn)
      await session.say(`turn ${turn}`)
    }
    return readFileSync(join(host.project, "times.txt"), "utf8").trim().split("\n").map(Number)
  } finally {
    await host.close()
  }
}

await runCommand(async () => {
  const [count = "", ...paths] = parseCommand(USAGE, {}).positionals
  if (!/^[1-9]\d*$/.test(count) || !paths.length) throw new InputError(USAGE)
  const exports = paths.map((path) => readInput(path, readExport))
  const line = new ProgressLine()
  const onTurn = (turn: number): void => line.show(`Timing a session of ${count} messages`, `turn ${turn} of ${TURNS}`)
  const [first = 0, ...later] = await timeTurns(repeated(exports, Number(count)), onTurn).finally(() => line.clear())
  console.log(
    `${count} messages: ${first.toFixed(0)} ms on the first request, a median of ${median(later).toFixed(1)} ms after`,
  )
})
