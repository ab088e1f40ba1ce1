// One very long session on the host in memory, since the real one rereads its whole history for every step.

import { sum } from "../lib/conversation/tokens.ts"
import { InputError } from "../lib/report/options.ts"
import { createWorld } from "../tests/support/memory/world.js"
import { filler } from "../tests/support/script.js"
import { parseCommand, runCommand } from "./command-line.ts"

/** What this uses of the tests' host in memory. */
interface World {
  summarizer(): string
  completions: unknown[]
  session(): { user(text: string): void; step(reply: object): Promise<unknown>; requests: { tokens: number }[] }
  close(): void
}

const USAGE = `Usage: npm run bench:long -- [STEPS]

Plays one session of 5,000 steps, or of STEPS, in a 64K window, and prints the size and time of its requests.`

const STRETCH = 500
/** The default upper limit in this window. The plugin holds its own estimate under it, which is this close to the count. */
const LIMIT = 54_000
const ESTIMATE_ERROR = 0.001

function step(n: number): object {
  const args = { filePath: `/project/src/module${n % 97}.ts` }
  if (n % 25 === 24) return { text: filler(`answer ${n}`, 400) }
  if (n % 7 === 0)
    return { tool: "edit", args: { ...args, oldString: "a", newString: filler(`edit ${n}`, 150) }, output: "ok" }
  return { text: `Step ${n}.`, tool: "read", args, output: filler(`read ${n}`, 200 + ((n * 7919) % 2000)) }
}

await runCommand(async () => {
  const [count = "5000"] = parseCommand(USAGE, {}).positionals
  if (!/^[1-9]\d*$/.test(count)) throw new InputError(USAGE)
  const steps = Number(count)
  const settings = { window: 64_000, frame: 8000 }
  const world = createWorld(settings) as World
  // A summariser that always overshoots, so that only the budget keeps summaries bounded.
  world.summarizer = () => `## Goal\n${filler("summary", 20_000)}`
  const session = world.session()

  const rows: Record<"steps" | "mean" | "peak" | "summariser calls" | "ms a request", number>[] = []
  let started = process.cpuUsage()
  for (let n = 0; n < steps; n++) {
    if (n % 25 === 0) session.user(`Task ${n / 25}: carry on with the next module.`)
    await session.step(step(n))
    if (session.requests.length < STRETCH && n + 1 < steps) continue
    const sizes = session.requests.splice(0).map(({ tokens }) => tokens)
    const mean = Math.round(sum(sizes, (size) => size) / sizes.length)
    const { user, system } = process.cpuUsage(started)
    const time = Number(((user + system) / 1000 / sizes.length).toFixed(1))
    const calls = world.completions.splice(0).length
    rows.push({ steps: n + 1, mean, peak: Math.max(...sizes), "summariser calls": calls, "ms a request": time })
    started = process.cpuUsage()
    console.error(`${n + 1} of ${steps} steps`)
  }
  world.close()
  console.table(rows)
  const peak = Math.max(...rows.map((row) => row.peak))
  console.log(`Peak ${peak} tokens, against a limit of ${LIMIT}.`)
  process.exitCode = peak > LIMIT * (1 + ESTIMATE_ERROR) ? 1 : 0
})
