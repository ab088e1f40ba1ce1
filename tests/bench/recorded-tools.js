// An opencode plugin that stands in for every recorded tool, so that a replay executes nothing.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { resultOf } from "./player.js"

export default {
  id: "recorded-tools",
  async server({ directory }, { file }) {
    const results = JSON.parse(readFileSync(join(directory, file), "utf8"))
    const standIn = {
      // As long as a built-in tool's, so that the request is of a real size.
      description: "Returns a recorded result. ".repeat(70),
      args: {},
      async execute(_args, { callID }) {
        const { output, error } = resultOf(results, callID)
        if (error !== undefined) throw new Error(error)
        return output
      },
    }
    const names = new Set(["bash", "read", ...Object.values(results).map(({ tool }) => tool)])
    return { tool: Object.fromEntries([...names].map((name) => [name, standIn])) }
  },
}
