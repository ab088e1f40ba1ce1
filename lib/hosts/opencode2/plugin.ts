import type { Stages } from "../../pipeline/render.ts"
import { loadStoredHistory } from "../../session/history.ts"
import type { Runtime } from "../../session/runtime.ts"
import { start } from "../start.ts"
import type { PluginContext } from "./api.ts"
import { BackgroundCompactions } from "./background.ts"
import { registerCommands } from "./commands.ts"
import { createHost } from "./host.ts"
import { Leftovers } from "./leftovers.ts"
import { hookMcpTools } from "./mcp.ts"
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

    const background = new BackgroundCompactions(context, runtime)
    const leftovers = new Leftovers(context, runtime)
    await rpc.serve(context, runtime)
    for (const hook of ["context", "compaction"] as const) {
      await context.session.hook(hook, ({ sessionID }) => leftovers.claim(sessionID))
    }
    await hookMcpTools(context, runtime)
    await hookRequests(context, runtime, summarizer, background)
    await hookResponses(context, runtime, summarizer, background)
    await registerTools(context, runtime)
    if (runtime.config.commands.enabled) await registerCommands(context, runtime, transcript)

    const stop = new AbortController()
    const listen = async (): Promise<void> => {
      for await (const event of context.event.subscribe({ signal: stop.signal })) {
        await follow({ runtime, transcript, background, leftovers }, event).catch(() => undefined)
      }
    }
    // With no events, nothing else would let a held summary go.
    void listen()
      .catch(() => undefined)
      .then(() => background.close())
    leftovers.catchUp().catch(() => undefined)
    return () => {
      stop.abort()
      background.close()
      runtime.texts.clear()
      runtime.sessions.close()
    }
  }

interface Followers {
  runtime: Runtime
  transcript: Transcript
  background: BackgroundCompactions
  leftovers: Leftovers
}

/** In order, so that a fork has its copy before its parent can be deleted. */
async function follow({ runtime, transcript, background, leftovers }: Followers, event: HostEvent): Promise<void> {
  const { sessions, store } = runtime
  switch (event.type) {
    case "session.created":
      // An import keeps its id, and so shares the folder of the session that it came from.
      return store.hasJournal(event.data.sessionID) ? leftovers.claim(event.data.sessionID) : undefined
    case "session.forked":
      store.inherit(event.data.sessionID, event.data.parentID)
      return leftovers.claim(event.data.sessionID)
    case "session.deleted":
      background.release(event.data.sessionID)
      runtime.texts.forget(event.data.sessionID)
      return leftovers.remove(event.data.sessionID)
    case "session.compaction.started":
      return background.compactionStarted(event.data.sessionID)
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
