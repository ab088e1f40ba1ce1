import { readFileSync } from "node:fs"
import { join } from "node:path"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { parseCommand, runCommand } from "./command-line.ts"
import { type Export, importSession, readPool, stretch } from "./exports.ts"
import { startRig } from "./host.ts"

const USAGE = `Usage: npm run bench:latency -- [--host 1] MESSAGES EXPORT.json...

Times the plugin's message transform inside the real opencode 1 or 2, on a session of MESSAGES messages made by
repeating the sessions saved by opencode 1's \`opencode export\`.`

const SESSION_ID = "ses_long"
const TURNS = 8

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0

/** The milliseconds that the transform took on each turn. */
async function timeTurns(exported: Export, version: number, onTurn: (turn: number) => void): Promise<number[]> {
  const before = [new URL("stopwatch-start.ts", import.meta.url)]
  const after = [new URL("stopwatch-stop.ts", import.meta.url)]
  const host = await startRig({ window: 100_000_000, lenient: true, before, after }, version)
  try {
    importSession(host, exported)
    const session = await host.session(SESSION_ID)
    for (let turn = 1; turn <= TURNS; turn++) {
      onTurn(turn)
      await session.say(`turn ${turn}`)
    }
    return readFileSync(join(host.project, `${SESSION_ID}.times`), "utf8")
      .trim()
      .split("\n")
      .map(Number)
  } finally {
    await host.close()
  }
}

await runCommand(async () => {
  const { values, positionals } = parseCommand(USAGE, { host: { type: "string", default: "1" } })
  const [count = "", ...paths] = positionals
  if (!/^[1-9]\d*$/.test(count) || !/^[12]$/.test(values.host) || !paths.length) throw new InputError(USAGE)
  const length = Number(count)
  const startedAt = Date.now() - length * 1000
  const session = stretch(readPool(paths), { sessionID: SESSION_ID, share: 0, length, unit: "messages", startedAt })
  const line = new ProgressLine()
  const onTurn = (turn: number): void => line.show(`Timing a session of ${count} messages`, `turn ${turn} of ${TURNS}`)
  const [first = 0, ...later] = await timeTurns(session, Number(values.host), onTurn).finally(() => line.clear())
  console.log(
    `${count} messages: ${first.toFixed(0)} ms on the first request, a median of ${median(later).toFixed(1)} ms after`,
  )
})
