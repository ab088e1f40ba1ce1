import { readFileSync } from "node:fs"
import { join } from "node:path"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { alignColumns } from "../lib/report/table.ts"
import { ACTIONS } from "./actions.ts"
import { parseCommand, runCommand } from "./command-line.ts"
import { importSession, readPool, stretch } from "./exports.ts"
import { type Rig, type RigSession, startRig } from "./host.ts"

const USAGE = `Usage: npm run bench:latency -- [--host 1] [--commands] MESSAGES EXPORT.json...

Times the plugin's message transform inside the real opencode 1 or 2, on a session of MESSAGES messages made by
repeating the sessions saved by opencode 1's \`opencode export\`. With --commands it goes on to time the commands, the
panel and a recall, as a client sees them.`

const SESSION_ID = "ses_long"
const TURNS = 8
const ROUNDS = 3

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0

async function timeTurns(host: Rig, session: RigSession, show: (step: string) => void): Promise<string> {
  for (let turn = 1; turn <= TURNS; turn++) {
    show(`turn ${turn} of ${TURNS}`)
    await session.say(`turn ${turn}`)
  }
  const log = readFileSync(join(host.project, `${session.id}.times`), "utf8")
  const [first = 0, ...later] = log.trim().split("\n").map(Number)
  return `${first.toFixed(0)} ms on the first request, a median of ${median(later).toFixed(1)} ms after`
}

async function timeActions(host: Rig, session: RigSession, show: (step: string) => void): Promise<string> {
  const rows = ACTIONS.map(([name, action]) => ({ name, action, times: [] as number[] }))
  for (let round = 1; round <= ROUNDS; round++) {
    show(`commands, round ${round} of ${ROUNDS}`)
    for (const { action, times } of rows) times.push(await action(host, session))
  }
  const cells = rows.map(({ name, times }) => [name, ...[times[0] ?? 0, median(times)].map((ms) => ms.toFixed(0))])
  return alignColumns([["", "first, ms", "median, ms"], ...cells], 0)
}

await runCommand(async () => {
  const flags = { host: { type: "string", default: "1" }, commands: { type: "boolean" } } as const
  const { values, positionals } = parseCommand(USAGE, flags)
  const [count = "", ...paths] = positionals
  if (!/^[1-9]\d*$/.test(count) || !/^[12]$/.test(values.host) || !paths.length) throw new InputError(USAGE)
  const length = Number(count)
  const startedAt = Date.now() - length * 1000
  const exported = stretch(readPool(paths), { sessionID: SESSION_ID, share: 0, length, unit: "messages", startedAt })
  const before = [new URL("stopwatch-start.ts", import.meta.url)]
  const after = [new URL("stopwatch-stop.ts", import.meta.url)]
  const host = await startRig({ window: 100_000_000, lenient: true, before, after }, Number(values.host))
  const line = new ProgressLine()
  const show = (step: string): void => line.show(`Timing a session of ${count} messages`, step)
  try {
    importSession(host, exported)
    const session = await host.session(SESSION_ID)
    const results = [`${count} messages: ${await timeTurns(host, session, show)}`]
    if (values.commands) results.push(await timeActions(host, session, show))
    line.clear()
    console.log(results.join("\n\n"))
  } finally {
    line.clear()
    await host.close()
  }
})
