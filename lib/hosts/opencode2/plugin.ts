import type { Stages } from "../../pipeline/render.ts"
import { loadStoredHistory } from "../../session/history.ts"
import type { Runtime } from "../../session/runtime.ts"
import { start } from "../start.ts"
import type { PluginContext } from "./api.ts"
import { registerCommands } from "./commands.ts"
import { createHost } from "./host.ts"
import { hookRequests } from "./requests.ts"
import { hookResponses } from "./responses.ts"
import { Rpc } from "./rpc.ts"
import { Summarizer } from "./summarizer.ts"
import { registerTools } from "./tools.ts"
import { Transcript } from "./transcript.ts"

type HostEvent = ReturnType<PluginContext["event"]["subscribe"]> extends AsyncIterable<infer Event> ? Event : never

/** The plugin as opencode 2 loads it. */
export const createSetup =
  (stages?: Stages) =>
  async (context: PluginContext): Promise<(() => void) | undefined> => {
    // opencode 1 calls this too, with a context that has no sessions.
    if (!(context as Partial<PluginContext>).session?.hook) return undefined

    const rpc = new Rpc()
    const transcript = new Transcript(context, rpc)
    const summarizer = new Summarizer(context)
    const { directory, project } = context.location
    const place = { directory, projectRoot: project.directory, options: context.options }
    const runtime = start(
      (store, tools) => createHost(context, store, { transcript, rpc, summarizer }, tools),
      place,
      stages,
    )
    if (!runtime) return undefined

    await rpc.serve(context, runtime)
    await hookRequests(context, runtime, summarizer)
    await hookResponses(context, runtime, summarizer)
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

/** In order, so that a fork has its copy before its parent can be deleted. */
async function follow(runtime: Runtime, transcript: Transcript, event: HostEvent): Promise<void> {
  const { sessions, store } = runtime
  switch (event.type) {
    case "session.forked":
      return store.inherit(event.data.sessionID, event.data.parentID)
    case "session.deleted":
      return sessions.remove(event.data.sessionID)
    case "session.compaction.ended":
      // Reading it notes where the kept tail starts, before a fork renews the ids.
      return void (await loadStoredHistory(runtime, sessions.get(event.data.sessionID)))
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
