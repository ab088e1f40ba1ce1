import { ProgressLine } from "../lib/replay/progress.ts"
import { alignColumns } from "../lib/replay/table.ts"
import { type Measures, measure } from "./billing.ts"
import { parseCommand, runCommand } from "./command-line.ts"
import { type Answer, type Reply, type RigOptions, startRig } from "./host.ts"
import { compressResults } from "./player.ts"

interface DemoStep {
  label: string
  reply: Reply | Answer
}

interface DemoRun extends Measures {
  /** The size of the request that a step answered. */
  sizeAt(step: DemoStep): number | undefined
}

const USAGE = `Usage: npm start

Runs one scripted session in the real opencode 1, with and without the plugin, and prints the size of each request.
It needs no key or network.`

const FILE_COUNT = 30
const READS_BEFORE_COMPRESS = 6
const BAR_WIDTH = 30

const handler = (file: number, line: number): string =>
  `export const handle${file}x${line} = (order) => ship(order, { route: ${file * line} })`
const FILES = Object.fromEntries(
  Array.from({ length: FILE_COUNT }, (_, index) => [
    `src/route-${index + 1}.js`,
    Array.from({ length: 200 }, (_, line) => handler(index + 1, line)).join("\n"),
  ]),
)

const compressSoFar: Answer = ({ messages }) => {
  const summary = `Routes 1 to ${READS_BEFORE_COMPRESS} each export 200 handlers, which only pass the order on to ship().`
  return compressResults(messages, "first routes", summary) ?? { text: "No result has a ref." }
}

const READS: DemoStep[] = Object.keys(FILES).map((filePath) => ({
  label: `read ${filePath}`,
  reply: { calls: [{ tool: "read", args: { filePath } }] },
}))
const COMPRESS = { label: "compress", reply: compressSoFar }
const STEPS: DemoStep[] = [
  ...READS.toSpliced(READS_BEFORE_COMPRESS, 0, COMPRESS),
  { label: "answer", reply: { text: "Every handler passes its order on to ship()." } },
]

async function run(label: string, steps: DemoStep[], options?: RigOptions): Promise<DemoRun> {
  const line = new ProgressLine()
  line.show(label)
  const host = await startRig({ ...options, files: FILES })
  try {
    const session = await host.session()
    await session.say("What do the route handlers do?", ...steps.map(({ reply }) => reply))
    const sent = session.sent()
    if (sent.length < steps.length)
      throw new Error(`the session stopped early: ${sent.at(-1)?.invalid ?? host.log.slice(-500)}`)
    for (const [index, request] of sent.entries()) request.compresses = steps[index] === COMPRESS
    return { ...measure(host.provider.requests), sizeAt: (step) => sent[steps.indexOf(step)]?.tokens }
  } finally {
    line.clear()
    await host.close()
  }
}

await runCommand(async () => {
  parseCommand(USAGE, {})
  const plain = await run(
    "Running opencode without the plugin",
    STEPS.filter((step) => step !== COMPRESS),
    { plugin: "none" },
  )
  const pruned = await run("Running opencode with the plugin", STEPS)

  const count = (tokens?: number): string => tokens?.toLocaleString("en-US") ?? "-"
  const cells = (tokens = 0): number => Math.round((tokens / plain.peak) * BAR_WIDTH)
  const rows = STEPS.map((step) => {
    const [without, withPlugin] = [plain.sizeAt(step), pruned.sizeAt(step)]
    const bar = "█".repeat(cells(withPlugin)).padEnd(cells(without), "░").padEnd(BAR_WIDTH)
    return [step.label, count(without), count(withPlugin), bar]
  })
  const percent = (key: "tokens" | "breakpoint"): string => `${Math.round((100 * pruned[key]) / plain[key])}%`
  console.log(`\nTokens in each request, without and with the plugin:\n`)
  console.log(alignColumns([["the model's reply", "without", "with", "█ sent  ░ saved".padEnd(BAR_WIDTH)], ...rows], 0))
  console.log(
    `\nWith the plugin: ${percent("tokens")} of the tokens, and ${percent("breakpoint")} of the input bill under a prompt cache.`,
  )
})
