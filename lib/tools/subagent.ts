import { is } from "../conversation/call.ts"
import { isPrompt, messageProse } from "../conversation/message.ts"
import { loadStoredHistory } from "../session/history.ts"
import type { Runtime } from "../session/runtime.ts"

/**
 * A parent gets only its subagent's last message. If the subagent answered and then compressed, that message is only a
 * sign-off, so the answer is put back in front of it.
 */
export async function withAnswer(runtime: Runtime, subagentID: string, result: string): Promise<string> {
  if (!runtime.config.experimental.allowSubAgents) return result
  const history = await loadStoredHistory(runtime, runtime.sessions.get(subagentID)).catch(() => undefined)
  const step = history?.all.at(-2)
  if (!step || isPrompt(step) || !step.calls.some((call) => is(call, "compress"))) return result
  const answer = messageProse(step).trim()
  return result.includes(answer) ? result : `${answer}\n\n${result}`
}
