import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import type { Runtime } from "../../session/runtime.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { reportOrigins } from "./library.ts"
import type { Transcript } from "./transcript.ts"

export async function registerCommands(
  context: PluginContext,
  runtime: Runtime,
  transcript: Transcript,
): Promise<void> {
  await context.command.transform((commands) => {
    for (const { name, description, prefix } of SLASH_COMMANDS) {
      commands.add({
        name,
        description,
        async execute({ sessionID, prompt }) {
          const session = runtime.sessions.get(sessionID)
          const outcome = await runCommand(runtime, session, prefix + prompt.text, () => reportOrigins(context))
          if ("prompt" in outcome) await context.session.prompt({ ...sessionRef(sessionID), text: outcome.prompt })
          else await transcript.answer(sessionID, outcome.report, outcome.handoff)
        },
      })
    }
  })
}
