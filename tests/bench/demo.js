import { startHost } from "../support/real/host.js"
import { opencode1 } from "../support/real/opencode-1.js"
import { measure } from "./billing.js"
import { progress, runCommand } from "./command-line.js"
import { resultRefs } from "./player.js"
import { table } from "./report.js"

const usage = `Usage: npm start

Runs one scripted session in the real opencode 1, with and without the plugin, and prints the size of each request.
It needs no key or network.`

const FILE_COUNT = 30
const READS_BEFORE_COMPRESS = 6
const BAR_WIDTH = 30

const handler = (file, line) => `export const handle${file}x${line} = (order) => ship(order, { route: ${file * line} })`
const FILES = Object.fromEntries(
  Array.from({ length: FILE_COUNT }, (_, index) => [
    `src/route-${index + 1}.js`,
    Array.from({ length: 200 }, (_, line) => handler(index + 1, line)).join("\n"),
  ]),
)

function compressSoFar({ messages }) {
  const refs = resultRefs(messages)
  const summary = `Routes 1 to ${READS_BEFORE_COMPRESS} each export 200 handlers, which only pass the order on to ship().`
  return {
    tool: "compress",
    args: { topic: "first routes", content: [{ startId: refs[0], endId: refs.at(-1), summary }] },
  }
}

const READS = Object.keys(FILES).map((filePath) => ({
  label: `read ${filePath}`,
  reply: { tool: "read", args: { filePath } },
}))
const COMPRESS = { label: "compress", reply: compressSoFar }
const STEPS = [
  ...READS.toSpliced(READS_BEFORE_COMPRESS, 0, COMPRESS),
  { label: "answer", reply: { text: "Every handler passes its order on to ship()." } },
]

/** The figures of the run, and the request that each step answered. */
async function run(label, steps, options) {
  const line = progress(label)
  const host = await startHost(opencode1, { ...options, files: FILES })
  try {
    const session = await host.session()
    await session.say("What do the route handlers do?", ...steps.map(({ reply }) => reply))
    const sent = session.sent()
    if (sent.length < steps.length)
      throw new Error(`the session stopped early: ${sent.at(-1)?.invalid ?? host.log.slice(-500)}`)
    for (const [index, step] of steps.entries()) sent[index].compresses = step === COMPRESS
    return { ...measure(host.provider.requests), sizeAt: (step) => sent[steps.indexOf(step)]?.tokens }
  } finally {
    line.end()
    await host.close()
  }
}

await runCommand({ usage }, async () => {
  const plain = await run(
    "Running opencode without the plugin",
    STEPS.filter((step) => step !== COMPRESS),
    { plugin: "none" },
  )
  const pruned = await run("Running opencode with the plugin", STEPS)

  const count = (tokens) => tokens?.toLocaleString("en-US") ?? "-"
  const cells = (tokens = 0) => Math.round((tokens / plain.peak) * BAR_WIDTH)
  const rows = STEPS.map((step) => {
    const [without, withPlugin] = [plain.sizeAt(step), pruned.sizeAt(step)]
    const bar = "█".repeat(cells(withPlugin)).padEnd(cells(without), "░").padEnd(BAR_WIDTH)
    return [step.label, count(without), count(withPlugin), bar]
  })
  const percent = (key) => `${Math.round((100 * pruned[key]) / plain[key])}%`
  console.log(`\nTokens in each request, without and with the plugin:\n`)
  console.log(table([["the model's reply", "without", "with", "█ sent  ░ saved".padEnd(BAR_WIDTH)], ...rows]))
  console.log(
    `\nWith the plugin: ${percent("tokens")} of the tokens, and ${percent("breakpoint")} of the input bill under a prompt cache.`,
  )
})
