// An opencode plugin that stands in for every recorded tool, so that a replay executes nothing.
import { readFileSync } from "node:fs"
import { join } from "node:path"
import type { Results } from "./script.ts"

export default {
  id: "recorded-tools",
  async server({ directory }: { directory: string }, { file }: { file: string }) {
    const results: Results = JSON.parse(readFileSync(join(directory, file), "utf8"))
    const standIn = {
      // As long as a built-in tool's, so that the request is of a real size.
      description: "Returns a recorded result. ".repeat(70),
      args: {},
      async execute(_args: unknown, { callID }: { callID: string }): Promise<string> {
        // A repeated call gets the result of the call that it repeats.
        const result = results[callID.replace(/^again\d+_/, "")]
        if (!result || result.failed) throw new Error(result?.output ?? `${callID} was not recorded`)
        return result.output
      },
    }
    const names = new Set(["bash", "read", ...Object.values(results).map(({ tool }) => tool)])
    return { tool: Object.fromEntries([...names].map((name) => [name, standIn])) }
  },
}
