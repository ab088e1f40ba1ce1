// Plays a recording through the real opencode 1, and measures what the provider received.
import { startHost } from "../support/real/host.js"
import { opencode1 } from "../support/real/opencode-1.js"
import { measure } from "./billing.js"
import { createPlayer, filler } from "./player.js"
import { stepCount } from "./recording.js"

const RESULTS_FILE = "results.json"
const RECORDED_TOOLS = [new URL("recorded-tools.js", import.meta.url), { file: RESULTS_FILE }]

/** `onStep` is told how many steps have been played. Other options go to the host. */
export async function replay(recording, { compress, onStep, ...options } = {}) {
  const { name, turns, results } = recording
  const host = await startHost(opencode1, {
    ...options,
    lenient: true,
    // The host offers apply_patch only to GPT models.
    modelID: Object.values(results).some(({ tool }) => tool === "apply_patch") ? "gpt-5" : "m",
    files: { [RESULTS_FILE]: results },
    before: [RECORDED_TOOLS],
    config: {
      // A second guard: built-in tools ask before they act and nobody answers, so no recorded command can ever run.
      permission: { "*": "ask", doom_loop: "allow", compress: "allow" },
      tool_output: { max_lines: 1e6, max_bytes: 1e8 },
      ...options.config,
    },
  })
  try {
    host.provider.side = ({ tokens }) => ({ text: filler(tokens) })
    const session = await host.session()
    const player = createPlayer(recording, { compress })
    for (const { text, steps } of turns) {
      const answer = player.turn(steps)
      await session.say(text, function everyRequest(request) {
        host.provider.scripts.get(session.id).push(everyRequest)
        onStep?.(player.counts.steps)
        return answer(request)
      })
    }
    const { steps, edits, blind } = player.counts
    if (steps < stepCount(recording))
      throw new Error(`${name}: only ${steps} of ${stepCount(recording)} steps were played`)
    return { ...measure(host.provider.requests), edits, blind }
  } finally {
    await host.close()
  }
}
