// An opencode plugin, loaded just after the one being timed. It logs the milliseconds since stopwatch-start.js.
import { appendFileSync } from "node:fs"
import { join } from "node:path"

export default {
  id: "stopwatch-stop",
  server: async ({ directory }, { sessionID, file }) => ({
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      const elapsed = performance.now() - messages.started
      if (messages[0].info.sessionID === sessionID) appendFileSync(join(directory, file), `${elapsed}\n`)
    },
  }),
}
