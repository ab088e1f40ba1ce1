import { inContext } from "../../commands/command.ts"
import { servePanel } from "../../commands/panel.ts"
import { runCommand, SLASH_COMMANDS } from "../../commands/run.ts"
import { isRecord } from "../../conversation/message.ts"
import type { Stages } from "../../pipeline/render.ts"
import type { Host } from "../../session/host.ts"
import { historyOf } from "../../session/open.ts"
import type { Runtime } from "../../session/runtime.ts"
import { statusOf } from "../../session/status.ts"
import { RPC } from "../../tui/protocol.ts"
import { start } from "../start.ts"
import { createHost } from "./host.ts"
import { hookRequests } from "./requests.ts"
import type { Context } from "./rows.ts"
import { registerTools } from "./tools.ts"
import { sessionRef, Transcript } from "./transcript.ts"

type HostEvent = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Event> ? Event : never

/** The plugin as opencode 2 loads it. */
export const createSetup =
  (stages?: Stages) =>
  async (context: Context): Promise<(() => void) | undefined> => {
    // opencode 1 calls this too, with a context that has no sessions.
    if (!(context as Partial<Context>).session?.hook) return undefined

    const transcript = new Transcript(context)
    const publish: Host["publish"] = async (sessionID, status) =>
      (await rpc)?.events.emit("status", { sessionID, status })
    const { directory, project } = context.location
    const place = { directory, projectRoot: project.directory, options: context.options }
    const runtime = start((store) => createHost(context, store, transcript, publish), place, stages)
    const rpc = runtime && registerRpc(context, runtime)
    if (!runtime || !rpc) return undefined
    const { events } = await rpc
    transcript.toast = (sessionID, notice) => events.emit("notice", { sessionID, ...notice })

    await hookRequests(context, runtime)
    await registerTools(context, runtime)
    if (runtime.config.commands.enabled) await registerCommands(context, runtime, transcript)

    const stop = new AbortController()
    const listen = async (): Promise<void> => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        await follow(runtime, transcript, event).catch(() => undefined)
      }
    }
    listen().catch(() => undefined)
    return () => {
      stop.abort()
      runtime.sessions.close()
    }
  }

function registerRpc(context: Context, runtime: Runtime) {
  const field = (input: unknown, name: string): unknown => (isRecord(input) ? input[name] : undefined)
  const sessionOf = (input: unknown) => runtime.sessions.get(String(field(input, "sessionID")))
  return context.rpc.register(RPC, {
    status: (input) =>
      inContext(runtime, sessionOf(input), false, ({ session, scene }) => ({
        status: statusOf(session, scene()),
      })).catch(() => ({})),
    panel: (input) => servePanel(runtime, sessionOf(input), field(input, "request")),
  })
}

async function registerCommands(context: Context, runtime: Runtime, transcript: Transcript): Promise<void> {
  await context.command.transform((commands) => {
    for (const { name, description, prefix } of SLASH_COMMANDS) {
      commands.add({
        name,
        description,
        async execute({ sessionID, prompt }) {
          const outcome = await runCommand(runtime, runtime.sessions.get(sessionID), prefix + prompt.text)
          if ("prompt" in outcome) await context.session.prompt({ ...sessionRef(sessionID), text: outcome.prompt })
          else await transcript.answer(sessionID, outcome.report)
        },
      })
    }
  })
}

/** In order, so that a fork has its copy before its parent can be deleted. */
async function follow(runtime: Runtime, transcript: Transcript, event: HostEvent): Promise<void> {
  const { sessions, store } = runtime
  switch (event.type) {
    case "session.forked":
      return store.inherit(event.data.sessionID, event.data.parentID, Date.now())
    case "session.deleted":
      return sessions.remove(event.data.sessionID)
    case "session.compaction.ended":
      // Reading it notes where the kept tail starts, before a fork renews the ids.
      return void (await historyOf(runtime, sessions.get(event.data.sessionID)))
    case "session.execution.started":
      return transcript.turnStarted(event.data.sessionID)
    case "session.execution.interrupted":
      sessions.peek(event.data.sessionID)?.interrupt()
      return transcript.turnEnded(event.data.sessionID)
    case "session.execution.succeeded":
    case "session.execution.failed":
      return transcript.turnEnded(event.data.sessionID)
  }
}
