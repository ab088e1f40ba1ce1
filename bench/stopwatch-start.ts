// An opencode plugin, loaded just before the one being timed. The message list carries the time to stopwatch-stop.ts.
import type { HostMessage } from "../lib/hosts/opencode1/read.ts"

export interface Timed {
  messages: HostMessage[] & { started: number }
}

export default {
  id: "stopwatch-start",
  server: async () => ({
    "experimental.chat.messages.transform": async (_input: unknown, { messages }: Timed) => {
      messages.started = performance.now()
    },
  }),
}
