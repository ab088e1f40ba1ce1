// Two opencode plugins, to be loaded just before and just after the one being timed.
import { appendFileSync } from "node:fs"
import type { HostMessage } from "../lib/hosts/opencode1/read.ts"
import type { PluginContext } from "../lib/hosts/opencode2/api.ts"

/** A plugin for either host that calls `mark` as each request's messages pass it. */
const marking = (id: string, mark: (sessionID: string | undefined) => void) => ({
  id,
  server: async () => ({
    "experimental.chat.messages.transform": async (_input: unknown, { messages }: { messages: HostMessage[] }) =>
      mark(messages[0]?.info.sessionID),
  }),
  async setup({ session }: Partial<PluginContext>) {
    await session?.hook("context", ({ sessionID }) => mark(sessionID))
  },
})

export const start = marking("stopwatch-start", () => {
  performance.mark("request")
})

/** Logs the milliseconds since `start`, in a file for each session. */
export const stop = marking("stopwatch-stop", (sessionID) =>
  appendFileSync(`${sessionID}.times`, `${performance.measure("transform", "request").duration}\n`),
)
