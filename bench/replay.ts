// Plays a script through the real opencode 1, and measures what the provider received.
import type { Harm } from "../lib/replay/needs.ts"
import { fillerSummary } from "../lib/replay/plugin-viewer.ts"
import { CACHES, type Measures, measure, reportingCache } from "./billing.ts"
import { type Answer, type RigOptions, startRig } from "./host.ts"
import { Player } from "./player.ts"
import { type Script, stepCount } from "./script.ts"

export type Run = Measures & { harm: Harm }

export interface ReplayOptions extends Pick<RigOptions, "plugin" | "window"> {
  compress?: boolean
  onStep(played: number): void
}

const RESULTS_FILE = "results.json"
const summarize: Answer = ({ tokens }) => ({ text: fillerSummary(tokens) })

export async function replay(script: Script, { compress, onStep, ...options }: ReplayOptions): Promise<Run> {
  const { stretches, results } = script
  const host = await startRig({
    ...options,
    lenient: true,
    // The host offers apply_patch only to GPT models.
    modelID: Object.values(results).some(({ tool }) => tool === "apply_patch") ? "gpt-5" : "m",
    files: { [RESULTS_FILE]: results },
    before: [[new URL("recorded-tools.ts", import.meta.url), { file: RESULTS_FILE }]],
    config: {
      // A second guard: built-in tools ask before they act and nobody answers, so no recorded command can ever run.
      permission: { "*": "ask", doom_loop: "allow", compress: "allow" },
      tool_output: { max_lines: 1e6, max_bytes: 1e8 },
    },
  })
  try {
    const { provider } = host
    provider.usage = reportingCache(CACHES.breakpoint)
    const session = await host.session()
    const player = new Player({ compress })
    for (const stretch of stretches) {
      if (stretch.kind === "compaction") {
        provider.side = () => ({ text: stretch.summary })
        await session.compact()
        player.needs.compacted()
        continue
      }
      provider.side = summarize
      const answer = player.turn(stretch.steps)
      await session.say(stretch.prompt, function everyRequest(request) {
        provider.scripts.get(session.id)?.push(everyRequest)
        onStep(player.played)
        return answer(request)
      })
    }
    const steps = stepCount(script)
    if (player.played < steps) throw new Error(`only ${player.played} of ${steps} steps were played`)
    return { ...measure(provider.requests), harm: player.needs.harm }
  } finally {
    await host.close()
  }
}
