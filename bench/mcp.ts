import { fileURLToPath } from "node:url"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { alignColumns } from "../lib/report/table.ts"
import { formatTokens } from "../lib/text/format.ts"
import { writeFiles } from "../tests/support/real/home.js"
import { filler, times } from "../tests/support/script.js"
import { parseCommand, runCommand, wholeNumber } from "./command-line.ts"
import { type Answer, type Rig, startRig, type WireRequest } from "./host.ts"
import { bill, CACHES, reportCache } from "./measure.ts"

const USAGE = `Usage: npm run bench:mcp -- [--steps 100] [--tokens 800]

Plays sessions with 80 MCP tools on the real opencode 1, with no plugin and with it. The model is scripted, and loads a
tool only when it is not on offer. The cache stays warm.

In the first, each of --steps prints a file of --tokens and writes another, and every twentieth has a new prompt. Three
tools are called, a quarter, a half and three quarters of the way through. The others have sizes of their own.`

const SERVER = fileURLToPath(new URL("../tests/hosts/plugins/desk-server.js", import.meta.url))
const EARLY = ["desk_load_memory", "desk_start_job", "desk_create_card"]
const STEPS_PER_TURN = 20

/** A step calls an MCP tool, or prints files of these sizes. */
type Step = string | number[]
type Turns = Step[][]

const op = (n: number): string => `desk_op${n}`

function patterns(steps: number, tokens: number): [name: string, turns: Turns][] {
  const early = times(steps, (n: number) => EARLY.find((_, i) => n === Math.floor((steps * (i + 1)) / 4)) ?? [tokens])
  const study: Step[] = times(3, () => [5000, 5000, 5000, 5000])
  const turnsOf = (all: Step[]): Turns =>
    times(Math.ceil(steps / STEPS_PER_TURN), (n: number) => all.slice(n * STEPS_PER_TURN, (n + 1) * STEPS_PER_TURN))
  return [
    ["three tools, loaded early", turnsOf(early)],
    ["six tools after 60K of history", [study, times(12, (n: number) => op(n >> 1))]],
    ["a new tool in each of 12 turns", times(12, (n: number) => [[4000, 4000], op(n)])],
    ["no tool after 60K of history", [study, times(12, () => [50])]],
  ]
}

/** One answer serves the whole turn, since it cannot be told beforehand how many loads that will take. */
function model(steps: readonly Step[], turn: number, project: string): Answer {
  let next = 0
  return ({ body }) => {
    const step = steps[next]
    if (step === undefined) return { text: "Done." }
    if (typeof step === "string" && !JSON.stringify(body.tools).includes(`"${step}"`))
      return { calls: [{ tool: "dcp_tools", args: { load: [step] } }] }
    const name = `${turn}-${next++}`
    if (typeof step === "string") return { calls: [{ tool: step, args: { text: "hello" } }] }
    const prints = step.map((tokens, n) => {
      writeFiles(project, { [`logs/${name}-${n}.txt`]: filler(`LOG-${name}-${n}`, tokens) })
      return { tool: "bash", args: { command: `awk 1 logs/${name}-${n}.txt` } }
    })
    // A single file is a job that is finished at once. Several are study, which stays in view.
    const write = { tool: "write", args: { filePath: `out/${name}.txt`, content: "done" } }
    return { calls: step.length > 1 ? prints : [...prints, write] }
  }
}

async function play(host: Rig, turns: Turns): Promise<WireRequest[]> {
  reportCache(host)
  const session = await host.session()
  for (const [turn, steps] of turns.entries())
    await session.say(`Do task ${turn}.`, ...Array(2 * steps.length + 1).fill(model(steps, turn, host.project)))
  const hasRun = (tool: string): boolean =>
    session.sent().some(({ text }) => text.includes(`${tool.replace("desk_", "RAN-")} `))
  const missed = turns.flat().find((step) => typeof step === "string" && !hasRun(step))
  if (missed) throw new Error(`${missed} did not run`)
  return session.sent()
}

await runCommand(async () => {
  const flags = { steps: { type: "string", default: "100" }, tokens: { type: "string", default: "800" } } as const
  const { values, positionals } = parseCommand(USAGE, flags)
  const [steps, tokens] = [wholeNumber("steps", values.steps), wholeNumber("tokens", values.tokens)]
  if (positionals.length) throw new InputError(USAGE)
  if (steps <= EARLY.length) throw new InputError(`--steps must be more than ${EARLY.length}`)
  const line = new ProgressLine()
  const rows = [["", "requests", "first request", "with no plugin", ...Object.keys(CACHES)]]
  const config = { mcp: { desk: { type: "local", command: [process.execPath, SERVER, "77"] } } }
  const [plain, host] = [await startRig({ config, plugin: "none" }), await startRig({ config })]
  try {
    // The one request from which the plugin learns how large the tools are.
    await (await host.session()).say("hello")
    for (const [name, turns] of patterns(steps, tokens)) {
      line.show(`Playing ${name}`)
      const [whole, sent] = [await play(plain, turns), await play(host, turns)]
      const ratios = Object.values(CACHES).map((cache) => (bill(sent, cache).usd / bill(whole, cache).usd).toFixed(3))
      const first = [sent, whole].map(([request]) => formatTokens(request?.tokens ?? 0))
      rows.push([name, `${sent.length}`, ...first, ...ratios])
    }
  } finally {
    line.clear()
    await Promise.all([plain.close(), host.close()])
  }
  console.log(alignColumns(rows, 0))
  console.log(
    "\nThe ratios are of the input bill to that with no plugin, under an Anthropic-style cache and an OpenAI-style one.",
  )
})
