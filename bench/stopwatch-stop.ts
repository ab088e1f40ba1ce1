// An opencode plugin, loaded just after the one being timed. It logs the milliseconds since stopwatch-start.ts.
import { appendFileSync } from "node:fs"
import { join } from "node:path"
import type { Timed } from "./stopwatch-start.ts"

export default {
  id: "stopwatch-stop",
  server: async ({ directory }: { directory: string }, { sessionID, file }: { sessionID: string; file: string }) => ({
    "experimental.chat.messages.transform": async (_input: unknown, { messages }: Timed) => {
      const elapsed = performance.now() - messages.started
      if (messages[0]?.info.sessionID === sessionID) appendFileSync(join(directory, file), `${elapsed}\n`)
    },
  }),
}
