import { mkdirSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { chart } from "./chart.js"
import { progress, runCommand } from "./command-line.js"
import { InputError } from "./export-file.js"
import { loadRecording, stepCount } from "./recording.js"
import { replay } from "./replay.js"
import { report } from "./report.js"

const usage = `Usage: npm run bench -- [--compress] [--chart FILE.svg] EXPORT.json...

Replays sessions saved by \`opencode export SESSION > EXPORT.json\`, with and without the plugin, and compares the bills.
It needs no key or network, and executes no recorded command. A replay ends at a session's first compaction.

  --compress  The model calls compress when old results pass 30,000 tokens. Without this, it never does.
  --chart     Where to draw the size of each request. Default: bench-out/context.svg`

const flags = {
  compress: { type: "boolean" },
  chart: { type: "string", default: fileURLToPath(new URL("../../bench-out/context.svg", import.meta.url)) },
}

async function replayWithProgress(label, recording, options) {
  const line = progress(label)
  const total = stepCount(recording)
  try {
    return await replay(recording, { ...options, onStep: (played) => line.update(`step ${played} of ${total}`) })
  } finally {
    line.end()
  }
}

function saveChart(path, comparisons) {
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, chart(comparisons))
  } catch (error) {
    throw new InputError(`cannot write the chart: ${error.message}`)
  }
}

await runCommand({ usage, flags }, async ({ compress, chart: chartPath }, paths) => {
  if (!paths.length) throw new InputError(usage)
  // Every file is read first, so that a bad one is not found minutes in.
  const recordings = paths.map(loadRecording)
  const comparisons = []
  for (const [index, recording] of recordings.entries()) {
    const label = `[${index + 1}/${recordings.length}] ${recording.name}`
    comparisons.push({
      name: recording.name,
      without: await replayWithProgress(`${label}, without the plugin`, recording, { plugin: "none" }),
      with: await replayWithProgress(`${label}, with the plugin`, recording, { compress }),
    })
  }
  console.log(`\n${report(comparisons)}\n`)
  saveChart(chartPath, comparisons)
  console.log(`Chart: ${chartPath}`)
})
