import { mkdirSync, writeFileSync } from "node:fs"
import { basename, dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { readExportFile } from "../lib/hosts/export.ts"
import { InputError } from "../lib/replay/options.ts"
import { ProgressLine } from "../lib/replay/progress.ts"
import { ownSteps, type Recording } from "../lib/replay/recording.ts"
import { windowThatFits } from "../lib/replay/window.ts"
import { errorMessage } from "../lib/text/format.ts"
import { chart } from "./chart.ts"
import { parseCommand, readInput, runCommand } from "./command-line.ts"
import { type ReplayOptions, type Run, replay } from "./replay.ts"
import { type Pair, table } from "./table.ts"

const USAGE = `Usage: npm run bench -- [--compress] [--chart FILE.svg] EXPORT.json...

Replays exported sessions in the real opencode 1, with and without the plugin, and compares the bills.
It needs no key or network, and executes no recorded command. It takes minutes: \`npm run report\` takes seconds.

  --compress  The model calls compress when old results pass 30,000 tokens. Without this, it never does.
  --chart     Where to draw the size of each request. Default: bench-out/context.svg`

const DEFAULT_CHART = fileURLToPath(new URL("../bench-out/context.svg", import.meta.url))
/** So large that the host never compacts unasked. */
const BOUNDLESS_WINDOW = 4_000_000

function load(path: string): Recording {
  const recording = readExportFile(path)
  if (!ownSteps(recording).length) throw new Error("the session has no model steps to replay")
  return recording
}

function replayWithProgress(label: string, recording: Recording, options: Omit<ReplayOptions, "onStep">): Promise<Run> {
  const line = new ProgressLine()
  const steps = ownSteps(recording).length
  line.show(label)
  const onStep = (played: number): void => line.show(label, `step ${played} of ${steps}`)
  return replay(recording, { ...options, onStep }).finally(() => line.clear())
}

function saveChart(path: string, pairs: readonly Pair[]): void {
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, chart(pairs))
  } catch (error) {
    throw new InputError(`cannot write the chart: ${errorMessage(error)}`)
  }
}

await runCommand(async () => {
  const { values, positionals: paths } = parseCommand(USAGE, {
    compress: { type: "boolean" },
    chart: { type: "string" },
  })
  const { compress, chart: chartPath = DEFAULT_CHART } = values
  if (!paths.length) throw new InputError(USAGE)
  // Every file is read first, so that a bad one is not found minutes in.
  const sessions = paths.map((path) => ({ name: basename(path, ".json"), recording: readInput(path, load) }))
  const pairs: Pair[] = []
  for (const [index, { name, recording }] of sessions.entries()) {
    const label = `[${index + 1}/${sessions.length}] ${name}`
    const noPlugin = { plugin: "none", window: BOUNDLESS_WINDOW }
    const without = await replayWithProgress(`${label}, without the plugin`, recording, noPlugin)
    const options = { compress, window: windowThatFits(without.peak) }
    pairs.push({ name, without, with: await replayWithProgress(`${label}, with the plugin`, recording, options) })
  }
  console.log(`\n${table(pairs)}\n`)
  saveChart(chartPath, pairs)
  console.log(`Chart: ${chartPath}`)
})
