import { fileURLToPath } from "node:url"
import { Meter } from "../lib/replay/meter.ts"
import type { Piece } from "../lib/replay/prompt-cache.ts"
import { InputError } from "../lib/report/options.ts"
import { ProgressLine } from "../lib/report/progress.ts"
import { alignColumns } from "../lib/report/table.ts"
import { formatTokens } from "../lib/text/format.ts"
import { filler } from "../tests/support/script.js"
import { parseCommand, runCommand } from "./command-line.ts"
import { type Answer, startRig, type WireRequest } from "./host.ts"
import { CACHES, piecesOf } from "./measure.ts"
import { wholeNumber } from "./whole-number.ts"

const USAGE = `Usage: npm run bench:mcp -- [--steps 100] [--tokens 800]

Plays a session with 80 MCP tools on the real opencode 1, with every tool sent and with them loaded on demand. It calls
three of them, a quarter, a half and three quarters of the way through. Each other step prints a file of --tokens and
writes another, and every twentieth has a new prompt. The model is scripted, and the cache stays warm.`

const SERVER = fileURLToPath(new URL("../tests/hosts/plugins/desk-server.js", import.meta.url))
const USED = ["desk_load_memory", "desk_start_job", "desk_create_card"]
const STEPS_PER_TURN = 20

interface Size {
  steps: number
  tokens: number
}

/** What the model loads when it first wants a tool; unset, every tool is sent. */
type Loading = ((wanted: string) => string[]) | undefined

const RUNS: [name: string, loading: Loading][] = [
  ["every tool sent", undefined],
  ["a load for each tool", (wanted) => [wanted]],
  ["one load for all three", () => USED],
]

/** A change to the tools or to the system prompt loses the whole cache. */
function pieces(request: WireRequest): Piece[] {
  const id = JSON.stringify([request.body.tools, request.messages[0]])
  return piecesOf(request).map((piece, index) => (index ? piece : { ...piece, id }))
}

function stepsFor(step: number, { steps }: Size, loading: Loading, loaded: Set<string>): Answer[] {
  const tool = USED.find((_, index) => step === Math.floor((steps * (index + 1)) / 4))
  if (!tool) {
    const write = { tool: "write", args: { filePath: `out/${step}.txt`, content: "done" } }
    return [() => ({ calls: [{ tool: "bash", args: { command: `awk 1 logs/${step}.txt` } }, write] })]
  }
  const load = loading && !loaded.has(tool) ? loading(tool) : []
  for (const name of load) loaded.add(name)
  const call: Answer = () => ({ calls: [{ tool, args: { text: "hello" } }] })
  return load.length ? [() => ({ calls: [{ tool: "dcp_tools", args: { load } }] }), call] : [call]
}

async function play(size: Size, loading: Loading): Promise<WireRequest[]> {
  const host = await startRig({
    config: { mcp: { desk: { type: "local", command: [process.execPath, SERVER, "77"] } } },
    dcp: { mcp: { onDemand: loading !== undefined } },
    files: Object.fromEntries(
      Array.from({ length: size.steps }, (_, n) => [`logs/${n}.txt`, filler(`LOG-${n}`, size.tokens)]),
    ),
  })
  try {
    // The one request from which the plugin learns how large the tools are.
    await (await host.session()).say("hello")
    const meter = new Meter()
    host.provider.usage = (request) => {
      const { cached = 0 } = meter.send(pieces(request), { model: CACHES.breakpoint, output: 0 }, 0)
      return { input: request.tokens, cached: Math.min(request.tokens, Math.floor(cached)) }
    }
    const session = await host.session()
    const loaded = new Set<string>()
    for (let first = 0; first < size.steps; first += STEPS_PER_TURN) {
      const turn = Array.from({ length: Math.min(STEPS_PER_TURN, size.steps - first) }, (_, index) => first + index)
      await session.say(`Do task ${first}.`, ...turn.flatMap((step) => stepsFor(step, size, loading, loaded)))
    }
    const missed = USED.find((tool) => !session.sent().some(({ text }) => text.includes(tool.replace("desk_", "RAN-"))))
    if (missed) throw new Error(`${missed} did not run`)
    return session.sent()
  } finally {
    await host.close()
  }
}

function bill(requests: readonly WireRequest[], cache: keyof typeof CACHES): number {
  const meter = new Meter()
  for (const request of requests) meter.send(pieces(request), { model: CACHES[cache], output: 0 }, 0)
  return meter.bill.usd
}

await runCommand(async () => {
  const flags = { steps: { type: "string", default: "100" }, tokens: { type: "string", default: "800" } } as const
  const { values, positionals } = parseCommand(USAGE, flags)
  const size = { steps: wholeNumber("steps", values.steps), tokens: wholeNumber("tokens", values.tokens) }
  if (positionals.length) throw new InputError(USAGE)
  if (size.steps <= USED.length) throw new InputError(`--steps must be more than ${USED.length}`)
  const line = new ProgressLine()
  const rows = [["", "requests", "first request", "breakpoint", "prefix"]]
  let whole: WireRequest[] | undefined
  for (const [name, loading] of RUNS) {
    line.show(`Playing ${size.steps} steps with ${name}`)
    const sent = await play(size, loading).finally(() => line.clear())
    whole ??= sent
    const ratio = (cache: keyof typeof CACHES): string => (bill(sent, cache) / bill(whole ?? [], cache)).toFixed(3)
    rows.push([name, `${sent.length}`, formatTokens(sent[0]?.tokens ?? 0), ratio("breakpoint"), ratio("prefix")])
  }
  console.log(alignColumns(rows, 0))
  console.log("\nThe ratios are of the input bill, under an Anthropic-style cache and under an OpenAI-style one.")
})
