import type { Totals } from "../lib/replay/meter.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { alignColumns } from "../lib/report/table.ts"
import { parseCommand, runCommand } from "./command-line.ts"
import { type Reply, type RigOptions, startRig } from "./host.ts"
import { bill, CACHES, reportCache } from "./measure.ts"

interface Task {
  prompt: string
  replies: Reply[]
}

interface DemoRun extends Totals {
  /** The size of each task's last request. */
  ends: number[]
}

const USAGE = `Usage: npm start

Runs one scripted session in the real opencode 1, with and without the plugin, and prints how the requests grow.
It needs no key or network.`

const ROUTES = 20
const BAR_WIDTH = 30

const handlers = (route: number): string =>
  Array.from(
    { length: 300 },
    (_, line) => `export const handle${route}x${line} = (order) => ship(order, { route: ${route * line} })`,
  ).join("\n")

const routes = Array.from({ length: ROUTES }, (_, index) => index + 1)
const pathOf = (route: number): string => `src/route-${route}.js`
const FILES = Object.fromEntries(routes.map((route) => [pathOf(route), handlers(route)]))

/** The model never calls compress. */
function task(route: number): Task {
  const filePath = pathOf(route)
  const edit = { filePath, oldString: `handle${route}x0 =`, newString: `handle${route}First =` }
  return {
    prompt: `Rename the first handler of route ${route}.`,
    replies: [
      { calls: [{ tool: "read", args: { filePath } }] },
      { calls: [{ tool: "edit", args: edit }] },
      { text: "Renamed." },
    ],
  }
}

async function run(label: string, options?: RigOptions): Promise<DemoRun> {
  const line = new ProgressLine()
  line.show(label)
  const host = await startRig({ ...options, files: FILES })
  try {
    reportCache(host)
    const session = await host.session()
    const ends: number[] = []
    for (const { prompt, replies } of routes.map(task)) {
      const before = session.sent().length
      await session.say(prompt, ...replies)
      const last = session.sent()[before + replies.length - 1]
      if (!last) throw new Error(`the session stopped early: ${session.sent().at(-1)?.invalid ?? host.log.slice(-500)}`)
      ends.push(last.tokens)
    }
    return { ...bill(host.provider.requests, CACHES.breakpoint), ends }
  } finally {
    line.clear()
    await host.close()
  }
}

await runCommand(async () => {
  parseCommand(USAGE, {})
  const plain = await run("Running opencode without the plugin", { plugin: "none" })
  const pruned = await run("Running opencode with the plugin")

  const count = (tokens = 0): string => tokens.toLocaleString("en-US")
  const cells = (tokens = 0): number => Math.round((tokens / plain.peakTokens) * BAR_WIDTH)
  const rows = routes.map((route, index) => {
    const [without, withPlugin] = [plain.ends[index], pruned.ends[index]]
    const bar = "█".repeat(cells(withPlugin)).padEnd(cells(without), "░").padEnd(BAR_WIDTH)
    return [`edit ${pathOf(route)}`, count(without), count(withPlugin), bar]
  })
  const percent = (key: "inputTokens" | "usd"): string => `${Math.round((100 * pruned[key]) / plain[key])}%`
  console.log(`\nTokens in each task's last request, without and with the plugin:\n`)
  console.log(alignColumns([["task", "without", "with", "█ sent  ░ saved".padEnd(BAR_WIDTH)], ...rows], 0))
  console.log(
    `\nWith the plugin: ${percent("inputTokens")} of the tokens, and ${percent("usd")} of the input bill under a prompt cache.`,
  )
})
